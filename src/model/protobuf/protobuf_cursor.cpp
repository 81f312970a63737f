#include "model/protobuf/protobuf_cursor.hpp"

#include "model/json/json_cursor.hpp"
#include "model/protobuf/to_json.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstring>
#include <memory>

namespace keelson::detail {
namespace {

bool is_ascii(std::string_view text) {
  const auto word_at = [&](std::size_t place) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + place, sizeof word);
    return word;
  };
  std::uint64_t bits = 0;
  if (text.size() < sizeof bits) {
    for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  } else {
    const std::size_t last = text.size() - sizeof bits;
    for (std::size_t place = 0; place < last; place += sizeof bits) bits |= word_at(place);
    bits |= word_at(last);
  }
  return (bits & 0x8080'8080'8080'8080) == 0;
}

using ReadersByNumber = std::array<const MemberReader*, ApiMessage::most_fields>;

/// Matches a struct's members to a message's fields, once for each thread.
const ReadersByNumber& readers_for(std::span<const MemberReader> known, const ApiMessage& message) {
  thread_local boost::unordered_flat_map<std::pair<const void*, const void*>,
                                         std::unique_ptr<ReadersByNumber>>
      matched;
  auto& readers = matched[{known.data(), &message}];
  if (readers) return *readers;
  readers = std::make_unique<ReadersByNumber>();
  MemberFinder finder{known};
  for (const ApiField& row : message.fields) (*readers)[row.number] = finder.find(row.name);
  return *readers;
}

/// Stands at one value. Whatever is not a plain string, number, bool, list, map or message is
/// written as JSON, and read from that.
class ProtobufCursor final : public Cursor {
 public:
  /// With a run, it is the whole list or map; without, the one value `member.first`.
  ProtobufCursor(const WireMember& member, std::string& scratch, const Kind* type = nullptr)
      : at_(member), scratch_(&scratch), type_(type) {}

  bool null() override { return at_.run.empty() && is_json_null(*at_.row, at_.first); }

  bool boolean(bool& out) override {
    out = at_.first.integer != 0;
    return is(FieldType::boolean);
  }

  bool string(std::string_view& out) override {
    out = at_.first.bytes;
    if (is(FieldType::string) && is_ascii(out)) return true;
    JsonCursor json{as_json()};
    if (!json.string(out)) return false;
    out = *scratch_ = std::string{out};
    return true;
  }

  bool integer(std::int64_t& out) override {
    out = static_cast<std::int64_t>(at_.first.integer);
    if (is(FieldType::int32)) out = static_cast<std::int32_t>(out);
    return is(FieldType::int32) || is(FieldType::int64) || JsonCursor{as_json()}.integer(out);
  }

  bool time(WallTime& out) override {
    if (!is(FieldType::time) || null()) return JsonCursor{as_json()}.time(out);
    out = WallTime{std::chrono::seconds{integer_field(at_.first.bytes, 1)}};
    return true;
  }

  bool tree(void* out, TreeDecoder decode) override {
    if (is(FieldType::quantity)) {
      const std::string_view amount = bytes_field(at_.first.bytes, 1);
      if (is_ascii(amount)) return decode(Json(amount), out).has_value();
    }
    return JsonCursor{as_json()}.tree(out, decode);
  }

  bool members(std::span<const MemberReader> known, void* out) override {
    if (!is(FieldType::message)) return JsonCursor{as_json()}.members(known, out);
    return read_type(known, out) && read_members(*at_.row->message, at_.first.bytes, known, out);
  }

  std::size_t size_hint() override {
    std::size_t count = 0;
    WireReader reader{at_.run};
    for (WireField field; reader.next(field);) ++count;
    return count;
  }

  bool elements(void* out, ValueReader each) override {
    if (!is_whole(FieldShape::list)) return JsonCursor{as_json()}.elements(out, each);
    WireReader reader{at_.run};
    for (WireField field; reader.next(field);) {
      ProtobufCursor element{{at_.row, field}, *scratch_};
      if (!each(element, out)) return false;
    }
    return true;
  }

  bool entries(void* out, EntryReader each) override {
    if (!is_whole(FieldShape::map)) return JsonCursor{as_json()}.entries(out, each);
    WireReader reader{at_.run};
    for (WireField entry; reader.next(entry);) {
      WireReader parts{entry.bytes};
      WireField key;
      WireField held;
      if (!parts.next(key) || !is_ascii(key.bytes)) return false;
      ProtobufCursor value{{at_.row, parts.next(held) ? held : WireField{}}, *scratch_};
      if (!each(value, key.bytes, out)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool is(FieldType type) const {
    return at_.run.empty() && at_.row->type == type && at_.first.number != 0;
  }
  [[nodiscard]] bool is_whole(FieldShape shape) const {
    return !at_.run.empty() && at_.row->shape == shape;
  }

  std::string_view as_json() {
    scratch_->clear();
    if (type_ != nullptr) {
      append_json_object(*scratch_, *at_.row->message, at_.first.bytes, type_);
    } else if (at_.run.empty()) {
      append_json_value(*scratch_, *at_.row, at_.first);
    } else {
      append_json_member(*scratch_, at_);
    }
    return *scratch_;
  }

  bool read_type(std::span<const MemberReader> known, void* out) const {
    const Kind* type = type_ != nullptr ? type_ : type_in_json(*at_.row);
    if (type == nullptr) return true;
    const auto read = [&](std::string_view name, const auto& text) {
      const MemberReader* reader = MemberFinder{known}.find(name);
      if (reader == nullptr) return true;
      const std::string json = to_text(Json(text()));
      JsonCursor cursor{json};
      return reader->read(cursor, out);
    };
    return read("kind", [&] { return type->name; }) &&
           read("apiVersion", [&] { return type->api_version(); });
  }

  bool read_members(const ApiMessage& message, std::string_view bytes,
                    std::span<const MemberReader> known, void* out) const {
    const ReadersByNumber& readers = readers_for(known, message);
    return for_each_member(message, bytes, [&](const WireMember& member) {
      const ApiField& row = *member.row;
      if (row.presence == Presence::inlined)
        return read_members(*row.message, member.first.bytes, known, out);
      const MemberReader* reader = readers[row.number];
      if (reader == nullptr || is_omitted(member)) return true;
      ProtobufCursor value{{&row, member.first, row.shape == FieldShape::one ? "" : member.run},
                           *scratch_};
      return value.null() || reader->read(value, out);
    });
  }

  WireMember at_;
  std::string* scratch_;
  const Kind* type_;
};

}  // namespace

bool read_protobuf(const ApiMessage& message, std::string_view bytes, const Kind& type, void* out,
                   ValueReader read) {
  const ApiField root{.type = FieldType::message, .message = &message};
  std::string scratch;
  ProtobufCursor cursor{{&root, {.number = 1, .delimited = true, .bytes = bytes}}, scratch, &type};
  return read(cursor, out);
}

}  // namespace keelson::detail
