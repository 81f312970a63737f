#include <keelson/codec.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/json/monotonic_resource.hpp>

namespace keelson {
namespace detail {

Error mismatch(std::string_view expected, const Json& found) {
  // Names the type and never the value, which may be a secret.
  std::string_view type = "a number";
  if (found.is_null()) type = "null";
  if (found.is_bool()) type = "true or false";
  if (found.is_string()) type = "a string";
  if (found.is_array()) type = "a list";
  if (found.is_object()) type = "an object";
  return {Errc::malformed, fmt::format("expected {}, found {}", expected, type)};
}

Error unknown_enumerator(std::string_view expected, const Json& found) {
  constexpr std::size_t shown_bytes = 100;
  if (!found.is_string()) return mismatch(expected, found);
  const std::string_view shown = truncate_utf8(found.get_string(), shown_bytes);
  return {Errc::malformed, fmt::format("expected {}, found {}{}", expected, to_text(Json(shown)),
                                       shown.size() < found.get_string().size() ? "..." : "")};
}

Error within_member(Error error, std::string_view name) {
  error.doing = fmt::format(".{}{}", name, error.doing);
  return error;
}

Error within_element(Error error, std::size_t index) {
  error.doing = fmt::format("[{}]{}", index, error.doing);
  return error;
}

std::string camel_case(std::string_view member) {
  std::string name;
  bool capital = false;
  for (const char letter : member) {
    if (letter != '_') {
      const bool raise = capital && letter >= 'a' && letter <= 'z';
      name += raise ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    capital = letter == '_';
  }
  return name;
}

bool is_empty_value(const Json& value) {
  switch (value.kind()) {
    case boost::json::kind::null: return true;
    case boost::json::kind::bool_: return !value.get_bool();
    case boost::json::kind::int64: return value.get_int64() == 0;
    case boost::json::kind::uint64: return value.get_uint64() == 0;
    case boost::json::kind::double_: return value.get_double() == 0;
    case boost::json::kind::string: return value.get_string().empty();
    case boost::json::kind::array: return value.get_array().empty();
    case boost::json::kind::object: return value.get_object().empty();
  }
  return false;
}

Result<void> parse_and_decode(std::string_view text, void* out,
                              Result<void> (*decode)(const Json&, void*)) {
  // The tree lives only until it is decoded, so it is built in one block and never freed in parts.
  boost::json::monotonic_resource arena{text.size() * 4};
  const auto json = parse_json(text, &arena);
  if (!json) return json.error();
  return decode(*json, out);
}

}  // namespace detail

template <detail::BuiltInCodec T>
Json Codec<T>::encode(const T& value) {
  if constexpr (std::same_as<T, Bytes>) {
    return Json(encode_base64(value.value));
  } else if constexpr (std::same_as<T, WallTime>) {
    return value == WallTime{} ? Json() : Json(format_time(value));
  } else if constexpr (std::same_as<T, MicroTime>) {
    return value == MicroTime{} ? Json() : Json(format_micro_time(value.value));
  } else {
    return Json(value);
  }
}

template <detail::BuiltInCodec T>
Result<void> Codec<T>::decode(const Json& json, T& out) {
  if constexpr (std::same_as<T, Json>) {
    out = json;  // Assignment copies into `out`'s own storage.
  } else if constexpr (std::same_as<T, bool>) {
    if (!json.is_bool()) return detail::mismatch("true or false", json);
    out = json.get_bool();
  } else if constexpr (std::same_as<T, double>) {
    if (!json.is_number()) return detail::mismatch("a number", json);
    out = json.to_number<double>();
  } else if (!json.is_string()) {
    return detail::mismatch("a string", json);
  } else if constexpr (std::same_as<T, std::string>) {
    out = json.get_string();
  } else if constexpr (std::same_as<T, Bytes>) {
    auto bytes = decode_base64(json.get_string());
    if (!bytes) return bytes.error();
    out.value = std::move(*bytes);
  } else {
    const auto time = parse_time(json.get_string());
    if (!time) return time.error();
    out = T{*time};
  }
  return {};
}

template <detail::BuiltInCodec T>
bool Codec<T>::read(detail::Cursor& cursor, T& out) {
  if constexpr (std::same_as<T, bool>) {
    return cursor.boolean(out);
  } else if constexpr (std::same_as<T, std::string>) {
    std::string_view text;
    if (!cursor.string(text)) return false;
    out = text;
    return true;
  } else if constexpr (std::same_as<T, WallTime>) {
    return cursor.time(out);
  } else {
    return cursor.tree(&out, detail::decode_erased<T>);
  }
}

template struct Codec<bool>;
template struct Codec<double>;
template struct Codec<std::string>;
template struct Codec<Json>;
template struct Codec<Bytes>;
template struct Codec<WallTime>;
template struct Codec<MicroTime>;

}  // namespace keelson
