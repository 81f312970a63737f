#include <keelson/api/values.hpp>

namespace keelson {

Json Codec<IntOrString>::encode(const IntOrString& value) {
  return std::visit([](const auto& held) { return to_json(held); }, value);
}

Result<void> Codec<IntOrString>::decode(const Json& json, IntOrString& out) {
  if (json.is_string()) return Codec<std::string>::decode(json, out.emplace<std::string>());
  if (json.is_number()) return Codec<std::int32_t>::decode(json, out.emplace<std::int32_t>());
  return detail::mismatch("an integer or a string", json);
}

}  // namespace keelson
