#include <keelson/json.hpp>
#include "model/json/json_handler.hpp"

#include <fmt/format.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value_stack.hpp>

#include <algorithm>
#include <array>

namespace keelson {
namespace {

/// Builds a value as Boost.JSON's own parser does, but with better doubles.
class BuildingHandler : public detail::DiscardingHandler {
 public:
  explicit BuildingHandler(boost::json::storage_ptr storage) { stack_.reset(std::move(storage)); }
  Json release() { return stack_.release(); }

  bool on_object_end(std::size_t size, Code&) { return stack_.push_object(size), true; }
  bool on_array_end(std::size_t size, Code&) { return stack_.push_array(size), true; }
  bool on_key_part(Text part, std::size_t, Code&) { return stack_.push_chars(part), true; }
  bool on_key(Text part, std::size_t, Code&) { return stack_.push_key(part), true; }
  bool on_string_part(Text part, std::size_t, Code&) { return stack_.push_chars(part), true; }
  bool on_string(Text part, std::size_t, Code&) { return stack_.push_string(part), true; }
  bool on_int64(std::int64_t number, Text, Code&) { return stack_.push_int64(number), true; }
  bool on_uint64(std::uint64_t number, Text, Code&) { return stack_.push_uint64(number), true; }
  bool on_bool(bool flag, Code&) { return stack_.push_bool(flag), true; }
  bool on_null(Code&) { return stack_.push_null(), true; }
  bool on_double(double number, Text literal, Code& failure) {
    if (!detail::read_double(number, literal, failure)) return false;
    return stack_.push_double(number), true;
  }

 private:
  std::array<unsigned char, 4096> scratch_;  // NOLINT(*-member-init): value_stack's raw storage.
  boost::json::value_stack stack_{{}, scratch_.data(), scratch_.size()};
};

Error syntax_error(std::string_view text, std::size_t offset, const std::string& cause) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  return {Errc::malformed, fmt::format("invalid JSON at line {}, column {}: {}",
                                       std::ranges::count(before, '\n') + 1, column, cause)};
}

}  // namespace

Result<Json> parse_json(std::string_view text, boost::json::storage_ptr storage) {
  boost::json::basic_parser<BuildingHandler> parser{detail::parse_options(), std::move(storage)};
  boost::system::error_code failure;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), failure);
  if (failure == boost::json::error::too_deep) {
    return syntax_error(text, used,
                        fmt::format("nested deeper than {} levels", limits::json_depth));
  }
  if (failure) return syntax_error(text, used, failure.message());
  if (used < text.size()) return syntax_error(text, used, "text after the document");
  return parser.handler().release();
}

std::string to_text(const Json& value) { return boost::json::serialize(value); }

const Json* find_at(const Json& root, std::string_view pointer) {
  boost::system::error_code failure;
  return root.find_pointer(pointer, failure);
}

std::string_view string_at(const Json& root, std::string_view pointer) {
  const Json* found = find_at(root, pointer);
  if (found == nullptr || !found->is_string()) return {};
  return found->get_string();
}

std::optional<std::int64_t> integer_at(const Json& root, std::string_view pointer) {
  const Json* found = find_at(root, pointer);
  if (found == nullptr || !found->is_int64()) return std::nullopt;
  return found->get_int64();
}

std::string escape_pointer(std::string_view name) {
  std::string segment;
  for (const char letter : name) {
    if (letter == '~') {
      segment += "~0";
    } else if (letter == '/') {
      segment += "~1";
    } else {
      segment += letter;
    }
  }
  return segment;
}

bool same_value(const Json& left, const Json& right) {
  if (left.is_number() && right.is_number() && left.is_double() != right.is_double()) {
    boost::system::error_code inexact;
    const auto whole = (left.is_double() ? left : right).to_number<std::int64_t>(inexact);
    return !inexact && (left.is_double() ? right : left) == Json(whole);
  }
  if (left.is_array() && right.is_array()) {
    return std::ranges::equal(left.get_array(), right.get_array(), same_value);
  }
  if (left.is_object() && right.is_object()) {
    return left.get_object().size() == right.get_object().size() &&
           std::ranges::all_of(left.get_object(), [&](const auto& member) {
             const Json* other = right.get_object().if_contains(member.key());
             return other != nullptr && same_value(member.value(), *other);
           });
  }
  return left == right;
}

}  // namespace keelson
