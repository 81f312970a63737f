#include <keelson/kinds/apps.hpp>
#include <keelson/kinds/core.hpp>

namespace keelson {

Json Codec<IntOrString>::encode(const IntOrString& value) {
  return std::visit([](const auto& held) { return to_json(held); }, value);
}

Result<void> Codec<IntOrString>::decode(const Json& json, IntOrString& out) {
  if (json.is_string()) return Codec<std::string>::decode(json, out.emplace<std::string>());
  if (json.is_number()) return Codec<std::int32_t>::decode(json, out.emplace<std::int32_t>());
  return detail::mismatch("an integer or a string", json);
}

template struct Codec<PodSpec>;
template struct Codec<Pod>;
template struct Codec<Node>;
template struct Codec<ConfigMap>;
template struct Codec<Secret>;
template struct Codec<ServiceAccount>;
template struct Codec<Namespace>;
template struct Codec<Service>;
template struct Codec<DaemonSet>;
template struct Codec<Deployment>;

}  // namespace keelson
