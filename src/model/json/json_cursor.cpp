#include "model/json/json_cursor.hpp"

#include <keelson/text.hpp>
#include "model/json/json_handler.hpp"
#include "model/json/plain_json.hpp"

#include <boost/json/monotonic_resource.hpp>

#include <array>
#include <bitset>
#include <charconv>

namespace keelson::detail {

bool JsonCursor::at_end() const { return rest_.find_first_not_of(" \t\r\n") == rest_.npos; }

std::string_view JsonCursor::value() {
  std::size_t length = plain_value_length(rest_);
  if (length == 0) {
    auto options = parse_options();
    options.max_depth -= depth_;
    boost::json::basic_parser<DiscardingHandler> parser{options};
    boost::system::error_code failure;
    length = parser.write_some(false, rest_.data(), rest_.size(), failure);
    if (failure) return {};
  }
  const std::string_view text = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return text;
}

template <class Each>
bool JsonCursor::container(std::string_view opener, std::string_view closer, Each each) {
  if (!take(opener) || ++depth_ > most_depth) return false;
  if (!take(closer)) {
    do {
      if (!each()) return false;
    } while (take(","));
    if (!take(closer)) return false;
  }
  --depth_;
  return true;
}

bool JsonCursor::boolean(bool& out) {
  out = take("true");
  return out || take("false");
}

bool JsonCursor::string(std::string_view& out) {
  if (const std::size_t length = simple_string_length(rest_)) {
    out = {rest_.data() + 1, length - 2};
    rest_.remove_prefix(length);
    return true;
  }
  const bool read = tree(&unescaped_, [](const Json& json, void* text) -> Result<void> {
    if (!json.is_string()) return Error{Errc::malformed, {}};
    *static_cast<std::string*>(text) = json.get_string();
    return {};
  });
  out = unescaped_;
  return read;
}

bool JsonCursor::integer(std::int64_t& out) {
  const std::string_view text = value();
  const char* const end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, out);
  return read.ec == std::errc{} && read.ptr == end;
}

bool JsonCursor::time(WallTime& out) {
  std::string_view text;
  if (!string(text)) return false;
  const auto parsed = parse_time(text);
  if (parsed) out = *parsed;
  return parsed.has_value();
}

bool JsonCursor::tree(void* out, TreeDecoder decode) {
  std::array<unsigned char, 512> room;  // NOLINT(*-member-init): the arena's raw storage.
  boost::json::monotonic_resource arena{room.data(), room.size()};
  if (const std::size_t length = simple_string_length(rest_)) {
    const Json text(rest_.substr(1, length - 2), &arena);
    rest_.remove_prefix(length);
    return decode(text, out).has_value();
  }
  const auto json = parse_json(value(), &arena);
  return json && decode(*json, out);
}

bool JsonCursor::members(std::span<const MemberReader> known, void* out) {
  std::bitset<128> seen;
  if (known.size() > seen.size()) return false;
  MemberFinder finder{known};
  return container("{", "}", [&] {
    std::string_view name;
    if (!string(name) || !take(":")) return false;
    const MemberReader* reader = finder.find(name);
    if (reader == nullptr) return !value().empty();
    const auto place = static_cast<std::size_t>(reader - known.data());
    if (seen[place]) return false;
    seen[place] = true;
    return null() || reader->read(*this, out);
  });
}

bool JsonCursor::entries(void* out, EntryReader each) {
  return container("{", "}", [&] {
    std::string_view name;
    return string(name) && take(":") && each(*this, name, out);
  });
}

bool JsonCursor::elements(void* out, ValueReader each) {
  return container("[", "]", [&] { return each(*this, out); });
}

bool read_json_text(std::string_view text, void* out, ValueReader read) {
  JsonCursor cursor{text};
  return read(cursor, out) && cursor.at_end();
}

}  // namespace keelson::detail
