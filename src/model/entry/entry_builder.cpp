#include "model/entry/entry_builder.hpp"

#include <keelson/text.hpp>
#include "model/entry/packed_strings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace keelson::detail {
namespace {

/// Indexes into a picker. The recipe's own pointers follow `first_declared`.
namespace pick {
enum : std::uint8_t {
  event_type,
  object,
  kind,
  metadata,
  ns,
  name,
  uid,
  version,
  generation,
  deletion,
  labels,
  owners,
  managed_fields,
  first_declared,
};
}  // namespace pick

JsonPicker picker_under(const std::string& root, const std::vector<std::string>& declared) {
  std::vector<std::string> pointers{"/type", root, root + "/kind", root + "/metadata"};
  for (const char* member : {"namespace", "name", "uid", "resourceVersion", "generation",
                             "deletionTimestamp", "labels", "ownerReferences", "managedFields"}) {
    pointers.push_back(root + "/metadata/" + member);
  }
  for (const std::string& pointer : declared) pointers.push_back(root + pointer);
  return JsonPicker{pointers};
}

EventKind event_kind(std::string_view json) {
  if (json == R"("MODIFIED")") return EventKind::modified;
  if (json == R"("ADDED")") return EventKind::added;
  if (json == R"("DELETED")") return EventKind::deleted;
  if (json == R"("BOOKMARK")") return EventKind::bookmark;
  if (json == R"("ERROR")") return EventKind::error;
  return EventKind::unknown;
}

std::string type_members_of(const Kind& kind) {
  return fmt::format(R"("kind":{},"apiVersion":{},)", to_text(Json(kind.name)),
                     to_text(Json(kind.api_version())));
}

bool is_type_or_metadata(std::string_view pointer) {
  const std::string_view member = pointer.substr(0, pointer.find('/', 1));
  return member == "/metadata" || member == "/kind" || member == "/apiVersion";
}

/// Appends `text` less the member `"managedFields":value` and one comma. `value` is a view into it.
void append_without_managed_fields(std::string& out, std::string_view text,
                                   std::string_view value) {
  constexpr std::string_view name = R"("managedFields")";
  if (value.empty()) return void(out += text);
  const auto start = static_cast<std::size_t>(value.data() - text.data());
  const std::size_t name_at = text.rfind(name, start);
  if (name_at == std::string_view::npos) return void(out += text);
  std::string_view before = trim(text.substr(0, name_at));
  std::string_view after = trim(text.substr(start + value.size()));
  if (before.ends_with(',')) {
    before.remove_suffix(1);
  } else if (after.starts_with(',')) {
    after.remove_prefix(1);
  }
  out.append(before).append(after);
}

/// Has `allocate_shared` leave room after its own block, so that an entry is one allocation.
template <class T>
struct TailAllocator {
  using value_type = T;
  std::size_t tail_bytes;
  char** tail;

  TailAllocator(std::size_t bytes, char** where) : tail_bytes(bytes), tail(where) {}
  template <class Other>
  explicit(false) TailAllocator(const TailAllocator<Other>& other)
      : tail_bytes(other.tail_bytes), tail(other.tail) {}

  T* allocate(std::size_t count) {
    void* block = ::operator new((count * sizeof(T)) + tail_bytes);
    *tail = static_cast<char*>(block) + (count * sizeof(T));
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t /*count*/) { ::operator delete(block); }
  bool operator==(const TailAllocator& /*other*/) const { return true; }
};

constexpr std::size_t kept_scratch_bytes = std::size_t{256} << 10U;

}  // namespace

EntryBuilder::EntryBuilder(EntryRecipe recipe)
    : recipe_(std::move(recipe)),
      type_members_(type_members_of(recipe_.kind)),
      object_picker_(picker_under("", recipe_.pointers)),
      event_picker_(picker_under("/object", recipe_.pointers)),
      owner_picker_({"/apiVersion", "/kind", "/name", "/uid", "/controller"}),
      compressor_(recipe_.pointers) {}

const Scan& EntryBuilder::scan(JsonPicker& picker, Frame frame) {
  const auto valid = picker.pick(frame.text);
  picked_ = &picker;
  scan_ = {.object = picker[pick::object],
           .ns = unquote(picker[pick::ns], unescaped_[0]),
           .name = unquote(picker[pick::name], unescaped_[1]),
           .uid = unquote(picker[pick::uid], unescaped_[2]),
           .resource_version = unquote(picker[pick::version], unescaped_[3])};
  if (frame.oversized) {
    scan_.problem = larger_than(frame.text.size());
  } else if (!valid) {
    scan_.problem = valid.error().message;
  }
  return scan_;
}

const Scan& EntryBuilder::scan_object(Frame frame) { return scan(object_picker_, frame); }

const Scan& EntryBuilder::scan_event(Frame frame) {
  scan(event_picker_, frame);
  scan_.event = event_kind(event_picker_[pick::event_type]);
  return scan_;
}

void EntryBuilder::pack_labels() {
  split_container((*picked_)[pick::labels], parts_);
  for (const std::string_view part : parts_) pack_string(data_, unquote(part, unescaped_[4]));
}

void EntryBuilder::pack_owners() {
  split_container((*picked_)[pick::owners], parts_);
  for (const std::string_view owner : parts_) {
    if (!owner_picker_.pick(owner)) continue;
    for (std::size_t member = 0; member < 5; ++member) {
      pack_string(data_, unquote(owner_picker_[member], unescaped_[4]));
    }
  }
}

void EntryBuilder::pack_fields() {
  for (std::size_t index = 0; index < recipe_.pointers.size(); ++index) {
    // A server that cannot send metadata alone sends the whole object.
    const bool cut = recipe_.metadata_only && !is_type_or_metadata(recipe_.pointers[index]);
    const std::string_view json = cut ? "" : (*picked_)[pick::first_declared + index];
    pack_string(data_, json.empty() ? std::nullopt : std::optional{unquote(json, unescaped_[4])});
  }
}

void EntryBuilder::compose_json() {
  const JsonPicker& found = *picked_;
  json_ = '{';
  if (recipe_.metadata_only) {
    json_.append(type_members_).append(R"("metadata":)");
    append_without_managed_fields(json_, found[pick::metadata], found[pick::managed_fields]);
    json_ += '}';
    return;
  }
  if (found[pick::kind].empty()) json_ += type_members_;
  append_without_managed_fields(json_, scan_.object.substr(1), found[pick::managed_fields]);
}

void EntryBuilder::append_own_applies() {
  const std::string_view records = (*picked_)[pick::managed_fields];
  if (recipe_.field_managers.empty() || records.find("Apply") == std::string_view::npos) {
    return;
  }
  split_container(records, parts_);
  JsonPicker record{{"/manager", "/operation"}};
  char separator = '[';
  for (const std::string_view text : parts_) {
    if (!record.pick(text) || record[1] != R"("Apply")") continue;
    if (std::ranges::count(recipe_.field_managers, unquote(record[0], unescaped_[4])) == 0)
      continue;
    json_.append(1, std::exchange(separator, ',')).append(text);
  }
  if (separator == ',') json_ += ']';
}

Ref<Entry> EntryBuilder::make() {
  Entry entry;
  data_.clear();
  std::size_t part = 0;
  const auto end_part = [&] { entry.ends_[part++] = static_cast<std::uint32_t>(data_.size()); };
  for (const std::string_view text : {scan_.ns, scan_.name, scan_.uid, scan_.resource_version}) {
    data_ += text;
    end_part();
  }
  for (const auto pack :
       {&EntryBuilder::pack_labels, &EntryBuilder::pack_owners, &EntryBuilder::pack_fields}) {
    (this->*pack)();
    end_part();
  }
  if (scan_.problem) {
    entry.readable_ = false;
    data_ += *scan_.problem;
  } else {
    compose_json();
    entry.json_size_ = static_cast<std::uint32_t>(json_.size());
    if (!(*picked_)[pick::managed_fields].empty()) append_own_applies();
    entry.applied_size_ = static_cast<std::uint32_t>(json_.size()) - entry.json_size_;
    compressor_.compress(json_, data_);
  }
  end_part();

  const std::string_view generation = (*picked_)[pick::generation];
  std::from_chars(generation.data(), generation.data() + generation.size(), entry.generation_);
  entry.deleting_ = !(*picked_)[pick::deletion].empty();
  entry.metadata_only_ = recipe_.metadata_only;
  entry.schema_ = compressor_.schema();

  char* tail = nullptr;
  auto shared =
      std::allocate_shared<Entry>(TailAllocator<Entry>{data_.size(), &tail}, std::move(entry));
  std::memcpy(tail, data_.data(), data_.size());
  shared->data_ = tail;
  for (std::string* scratch : {&json_, &data_}) {
    if (scratch->capacity() > kept_scratch_bytes) std::string{}.swap(*scratch);
  }
  return shared;
}

std::string with_type(std::string_view item, const Kind& kind, bool metadata_only) {
  JsonPicker picker{{"/kind", "/metadata"}};
  if (!picker.pick(item) || picker[1].empty()) return std::string{item};
  if (metadata_only) return fmt::format(R"({{{}"metadata":{}}})", type_members_of(kind), picker[1]);
  if (!picker[0].empty()) return std::string{item};
  return fmt::format("{{{}{}", type_members_of(kind), item.substr(1));
}

}  // namespace keelson::detail
