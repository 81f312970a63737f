#include "model/entry/entry_builder.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

struct Tail {
  std::size_t bytes = 0;
  char* start = nullptr;
};

/// Has `allocate_shared` leave room after its own block, so that an entry is one allocation.
template <class T>
struct TailAllocator {
  using value_type = T;
  /// The block keeps a copy of its allocator, so this is one pointer.
  Tail* tail;

  explicit TailAllocator(Tail* wanted) : tail(wanted) {}
  template <class Other>
  explicit(false) TailAllocator(const TailAllocator<Other>& other) : tail(other.tail) {}

  T* allocate(std::size_t count) {
    void* block = ::operator new((count * sizeof(T)) + tail->bytes);
    tail->start = static_cast<char*>(block) + (count * sizeof(T));
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t /*count*/) { ::operator delete(block); }
  bool operator==(const TailAllocator& /*other*/) const { return true; }
};

/// The thread's own, so that a quiet watch holds no buffers.
EntryParts& empty_parts() {
  constexpr std::size_t kept_bytes = std::size_t{256} << 10U;
  thread_local EntryParts parts;
  parts.generation = 0;
  parts.deleting = false;
  for (std::string* text :
       {&parts.labels, &parts.owners, &parts.fields, &parts.object, &parts.applies}) {
    if (text->capacity() > kept_bytes) std::string{}.swap(*text);
    text->clear();
  }
  return parts;
}

std::string_view unless_shared(std::string_view own, std::string_view shared) {
  return !own.empty() && own == shared ? same_as_sibling : own;
}

const Scan* skim(std::optional<JsonSkimmer>& skimmer, JsonSkimmer::Of what, const Frame& frame,
                 const NamespaceFilter& wanted) {
  if (!wanted || frame.message != nullptr) return nullptr;
  return (skimmer ? *skimmer : skimmer.emplace(what)).unwanted(frame.text, wanted);
}

}  // namespace

JsonScanner& EntryBuilder::json_scanner() {
  scanned_message_ = nullptr;
  return json_ ? *json_ : json_.emplace(recipe_);
}

ProtobufScanner& EntryBuilder::protobuf_scanner(const ApiMessage& message) {
  scanned_message_ = &message;
  if (protobuf_ && &protobuf_->message() == &message) return *protobuf_;
  return protobuf_.emplace(recipe_, message);
}

const Scan& EntryBuilder::scan_object(Frame frame, const NamespaceFilter& wanted) {
  if (const Scan* skimmed = skim(object_skimmer_, JsonSkimmer::Of::objects, frame, wanted))
    return *skimmed;
  scan_ = frame.message != nullptr ? &protobuf_scanner(*frame.message).scan(frame)
                                   : &json_scanner().scan_object(frame);
  return *scan_;
}

const Scan& EntryBuilder::scan_event(Frame frame, const NamespaceFilter& wanted) {
  if (const Scan* skimmed = skim(event_skimmer_, JsonSkimmer::Of::events, frame, wanted))
    return *skimmed;
  if (frame.message != nullptr) return scan_object(frame);
  scan_ = &json_scanner().scan_event(frame);
  return *scan_;
}

Ref<Entry> EntryBuilder::make() {
  EntryParts& parts = empty_parts();
  if (scanned_message_ != nullptr) {
    protobuf_scanner(*scanned_message_).extract(parts);
  } else {
    json_scanner().extract(parts);
  }
  if (!compressor_ || compressor_->schema()->format->message != scanned_message_) {
    compressor_.emplace(std::make_shared<EntryFormat>(
        EntryFormat{recipe_.kind, recipe_.pointers, scanned_message_}));
  }

  Entry entry;
  entry.generation_ = parts.generation;
  entry.deleting_ = parts.deleting;
  entry.metadata_only_ = recipe_.metadata_only;
  entry.readable_ = !scan_->problem;
  entry.object_size_ = static_cast<std::uint32_t>(parts.object.size());
  entry.applied_size_ = static_cast<std::uint32_t>(parts.applies.size());
  parts.object += parts.applies;
  auto [schema, body] =
      scan_->problem
          ? Compressed{compressor_->schema(), *scan_->problem}
          : compressor_->compress(parts.object, {scan_->uid, parts.labels, parts.owners});

  const std::array<std::string_view, Entry::part_count> pieces{
      scan_->ns,
      scan_->name,
      scan_->uid,
      scan_->resource_version,
      unless_shared(parts.labels, schema->labels),
      unless_shared(parts.owners, schema->owners),
      parts.fields,
      body};
  Tail tail;
  for (std::size_t part = 0; part < pieces.size(); ++part) {
    tail.bytes += pieces[part].size();
    entry.ends_[part] = static_cast<std::uint32_t>(tail.bytes);
  }
  entry.schema_ = std::move(schema);
  auto shared = std::allocate_shared<Entry>(TailAllocator<Entry>{&tail}, std::move(entry));
  shared->data_ = tail.start;
  for (const std::string_view piece : pieces) tail.start = std::ranges::copy(piece, tail.start).out;
  return shared;
}

}  // namespace keelson::detail
