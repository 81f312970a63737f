#include "model/entry/protobuf_framing.hpp"

#include <keelson/text.hpp>
#include "model/protobuf/to_json.hpp"
#include "model/protobuf/validate.hpp"

#include <fmt/format.h>

namespace keelson::detail {
namespace {

Error garbled(std::string what) { return {Errc::malformed, std::move(what)}; }

/// `type` is an envelope's field 1.
Result<void> check_type(std::string_view type, const Kind& kind, std::string_view suffix = "") {
  const std::string_view name = bytes_field(type, 2);
  if (name.starts_with(kind.name) && name.substr(kind.name.size()) == suffix &&
      Kind{bytes_field(type, 1), kind.name} == kind) {
    return {};
  }
  return garbled(fmt::format(R"(expected {}{}, found "{}" of "{}")", kind.name, suffix,
                             printable(truncate_utf8(name, 64)),
                             printable(truncate_utf8(bytes_field(type, 1), 64))));
}

struct Envelope {
  std::string_view type;
  std::string_view object;
};

Result<Envelope> open_envelope(std::string_view bytes) {
  if (!bytes.starts_with(protobuf_magic)) return garbled("an object lacks its envelope");
  WireReader reader{bytes.substr(protobuf_magic.size())};
  WireField type;
  WireField object;
  bool whole = reader.next(type) && type.number == 1 && reader.next(object) && object.number == 2 &&
               object.delimited;
  for (WireField more; whole && reader.next(more);)
    whole = more.number > 3 || (more.number == 3 && more.bytes.empty());
  if (!whole || !reader.at_end()) return garbled("an object's envelope is garbled or encoded");
  return Envelope{type.bytes, object.bytes};
}

bool is_unwanted(std::string_view object, const NamespaceFilter& wanted) {
  constexpr std::uint64_t namespace_field = 3;
  if (!wanted) return false;
  WireReader outer{object};
  WireField field;
  if (!outer.next(field) || field.number != 1) return false;
  for (WireReader metadata{field.bytes}; metadata.next(field) && field.number <= namespace_field;) {
    if (field.number == namespace_field) return !field.bytes.empty() && !wanted(field.bytes);
  }
  return false;
}

/// The bytes that have come and are not yet used.
class Unread {
 public:
  void add(std::string_view chunk) {
    kept_.erase(0, kept_.size() - rest.size());
    if (kept_.empty() && kept_.capacity() > kept_bytes) std::string{}.swap(kept_);
    rest = kept_ += chunk;
  }
  std::string_view rest;

 private:
  static constexpr std::size_t kept_bytes = std::size_t{256} << 10U;
  std::string kept_;
};

class EventFramer final : public Framer {
 public:
  explicit EventFramer(ExpectedKind expected) : expected_(std::move(expected)) {}

  void feed(std::string_view chunk) override { fed_ = (chunk_ = chunk).size(); }

  std::optional<Frame> next() override {
    while (!fault) {
      const auto bytes = take_event();
      if (!bytes) break;
      const auto frame = read_event(*bytes);
      if (frame && frame->event != EventKind::unknown) return *frame;
      if (!frame) fault = frame.error();
    }
    if (begun_.empty() && fed_ < busy_stream_bytes) std::string{}.swap(joined_);
    return std::nullopt;
  }

 private:
  static constexpr std::size_t prefix = 4;

  /// How many bytes an event that starts so takes, as far as that can be told.
  std::size_t size_of(std::string_view start) {
    if (start.size() < prefix) return prefix;
    std::size_t size = 0;
    for (const char byte : start.substr(0, prefix))
      size = size << 8U | static_cast<unsigned char>(byte);
    if (size > limits::object_bytes)
      fault = garbled("an event is " + larger_than(limits::object_bytes));
    return prefix + size;
  }

  /// Only an event that spans chunks is copied.
  std::optional<std::string_view> take_event() {
    if (const std::size_t size = begun_.empty() ? size_of(chunk_) : SIZE_MAX;
        size <= chunk_.size() && !fault) {
      return std::exchange(chunk_, chunk_.substr(size)).substr(prefix, size - prefix);
    }
    for (std::size_t size = size_of(begun_); begun_.size() < size; size = size_of(begun_)) {
      if (chunk_.empty() || fault) return std::nullopt;
      const std::string_view part = chunk_.substr(0, size - begun_.size());
      begun_ += part;
      chunk_.remove_prefix(part.size());
    }
    joined_ = std::exchange(begun_, {});
    return std::string_view{joined_}.substr(prefix);
  }

  Result<Frame> read_event(std::string_view bytes) {
    const std::string_view type = bytes_field(bytes, 1);
    const std::string_view enveloped = bytes_field(bytes_field(bytes, 2), 1);
    const EventKind event = event_kind(type);
    if (event == EventKind::error) {
      const auto status = protobuf_status_as_json(enveloped);
      if (!status) return status.error();
      json_ = fmt::format(R"({{"type":"ERROR","object":{}}})", *status);
      return Frame{json_};
    }
    const auto envelope = open_envelope(enveloped);
    if (!envelope) return envelope.error();
    auto valid = check_type(envelope->type, expected_.kind);
    const bool unwanted = event != EventKind::bookmark && is_unwanted(envelope->object, wanted);
    if (valid && !unwanted) valid = validate_protobuf(*expected_.message, envelope->object);
    if (!valid) return valid.error();
    if (event != EventKind::bookmark)
      return Frame{.text = envelope->object,
                   .message = expected_.message,
                   .event = event,
                   .unwanted = unwanted};
    json_ = R"({"type":"BOOKMARK","object":{"metadata":)";
    append_json_object(json_, object_meta_message(), bytes_field(envelope->object, 1));
    return Frame{json_ += "}}"};
  }

  ExpectedKind expected_;
  std::string_view chunk_;
  std::size_t fed_ = 0;
  std::string begun_;
  std::string joined_;
  std::string json_;
};

/// Goes into the envelope's field 2, whose own field 1 is the list's metadata and 2 its items.
class ItemFramer final : public PageFramer {
 public:
  explicit ItemFramer(ExpectedKind expected) : expected_(std::move(expected)) {}

  void feed(std::string_view chunk) override { unread_.add(chunk); }

  std::optional<Frame> next() override {
    if (place_ == Place::start) {
      if (unread_.rest.size() < protobuf_magic.size()) return std::nullopt;
      if (!unread_.rest.starts_with(protobuf_magic)) fault = garbled("a list lacks its envelope");
      unread_.rest.remove_prefix(protobuf_magic.size());
      place_ = Place::before_type;
    }
    for (WireField field; !fault && take_field(field);) {
      const bool in_list = place_ == Place::in_list;
      if (in_list && list_left_ == 0) place_ = Place::after_list;
      if (in_list && field.number == 2 && is_unwanted(field.bytes, wanted))
        return Frame{.text = field.bytes, .message = expected_.message, .unwanted = true};
      if (auto used = in_list ? in_body(field) : in_envelope(field); !used) fault = used.error();
      if (in_list && field.number == 2 && !fault)
        return Frame{.text = field.bytes, .message = expected_.message};
    }
    return std::nullopt;
  }

  [[nodiscard]] Result<ListPage> finish() const override {
    if (place_ == Place::after_list && unread_.rest.empty()) return page_;
    return Error{Errc::disconnected, "the list was cut short"};
  }

 private:
  enum class Place : std::uint8_t { start, before_type, before_list, in_list, after_list };

  /// Takes a whole field, or only the header of the list itself. False if more bytes are needed.
  bool take_field(WireField& field) {
    constexpr std::size_t longest_header = 20;
    WireReader reader{unread_.rest};
    if (!reader.header(field)) {
      if (unread_.rest.size() >= longest_header)
        fault = garbled("a list has bytes that are no field");
      return false;
    }
    const std::uint64_t size = field.delimited && place_ != Place::before_list ? field.integer : 0;
    if (size > limits::object_bytes) {
      fault = garbled("an item is " + larger_than(limits::object_bytes));
      return false;
    }
    if (size > reader.rest().size()) return false;
    field.bytes = reader.rest().substr(0, size);
    const std::size_t taken = unread_.rest.size() - reader.rest().size() + size;
    unread_.rest.remove_prefix(taken);
    if (place_ != Place::in_list) return true;
    if (taken > list_left_) fault = garbled("an item runs past the end of its list");
    list_left_ -= taken;
    return !fault;
  }

  Result<void> in_envelope(const WireField& field) {
    if (place_ == Place::before_type && field.number == 1) {
      place_ = Place::before_list;
      return check_type(field.bytes, expected_.kind, "List");
    }
    if (place_ == Place::before_list && field.number == 2 && field.delimited) {
      list_left_ = field.integer;
      place_ = list_left_ > 0 ? Place::in_list : Place::after_list;
      return {};
    }
    const bool harmless = field.number > 3 || (field.number == 3 && field.bytes.empty());
    if (place_ == Place::after_list && harmless) return {};
    return garbled("a list's envelope is garbled or encoded");
  }

  Result<void> in_body(const WireField& field) {
    if (field.number <= 2 && !field.delimited) return garbled("a list holds a number");
    if (field.number == 2) return validate_protobuf(*expected_.message, field.bytes);
    if (field.number == 1)
      page_ = {std::string{bytes_field(field.bytes, 2)}, std::string{bytes_field(field.bytes, 3)}};
    return {};
  }

  ExpectedKind expected_;
  Unread unread_;
  Place place_ = Place::start;
  std::uint64_t list_left_ = 0;
  ListPage page_;
};

}  // namespace

std::unique_ptr<Framer> protobuf_event_framer(ExpectedKind expected) {
  return std::make_unique<EventFramer>(std::move(expected));
}

std::unique_ptr<PageFramer> protobuf_page_framer(ExpectedKind expected) {
  return std::make_unique<ItemFramer>(std::move(expected));
}

Result<std::string> protobuf_metadata_as_json(std::string_view body) {
  const auto envelope = open_envelope(body);
  if (!envelope) return envelope.error();
  if (bytes_field(envelope->type, 2) == "Status") return garbled("a Status is no object");
  const ApiMessage& message = object_meta_message();
  static const std::uint64_t managed_fields = message.field("managedFields")->number;
  std::string_view metadata = bytes_field(envelope->object, 1);
  WireReader reader{metadata};
  std::size_t kept = 0;
  for (WireField field; reader.next(field) && field.number < managed_fields;)
    kept = metadata.size() - reader.rest().size();
  metadata = metadata.substr(0, kept);
  if (auto valid = validate_protobuf(message, metadata, UnknownFields::skip); !valid)
    return valid.error();
  std::string json = R"({"metadata":)";
  append_json_object(json, message, metadata);
  return std::move(json) + '}';
}

Result<std::string> protobuf_status_as_json(std::string_view body) {
  const auto envelope = open_envelope(body);
  if (!envelope) return envelope.error();
  if (bytes_field(envelope->type, 2) != "Status") return garbled("an error is no Status");
  if (auto valid = validate_protobuf(status_message(), envelope->object, UnknownFields::skip);
      !valid)
    return valid.error();
  const Kind status{"v1", "Status"};
  std::string json;
  append_json_object(json, status_message(), envelope->object, &status);
  return json;
}

}  // namespace keelson::detail
