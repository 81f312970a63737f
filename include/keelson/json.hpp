#pragma once
#include <keelson/result.hpp>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace keelson {

using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

/// Parses one document, nested up to `limits::json_depth`. Integers are exact and doubles are
/// correctly rounded, which `boost::json::parse` does not promise.
///
/// Errors: `malformed`, with the line and column.
[[nodiscard]] Result<Json> parse_json(std::string_view text, boost::json::storage_ptr storage = {});

/// Compact JSON text.
[[nodiscard]] std::string to_text(const Json& value);

/// The value at a JSON pointer such as "/spec/nodeName", or null if there is none.
[[nodiscard]] const Json* find_at(const Json& root, std::string_view pointer);
/// The string at a pointer; empty if it is absent or no string.
[[nodiscard]] std::string_view string_at(const Json& root, std::string_view pointer);
/// The integer at a pointer, if there is one that fits.
[[nodiscard]] std::optional<std::int64_t> integer_at(const Json& root, std::string_view pointer);

/// A member name as one segment of a JSON pointer: "a/b" becomes "a~1b".
[[nodiscard]] std::string escape_pointer(std::string_view name);

/// Equality that compares numbers by value, so that 1 and 1.0 are the same.
[[nodiscard]] bool same_value(const Json& left, const Json& right);

}  // namespace keelson
