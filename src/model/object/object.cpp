#include <keelson/object.hpp>

namespace keelson {
namespace {

std::optional<std::string_view> value_under(const StringMap& map, std::string_view name) {
  const auto found = map.find(name);
  if (found == map.end()) return std::nullopt;
  return found->second;
}

}  // namespace

template struct Codec<ObjectMeta>;

std::optional<std::string_view> ObjectMeta::label(std::string_view label_key) const {
  return value_under(labels, label_key);
}

std::optional<std::string_view> ObjectMeta::annotation(std::string_view annotation_key) const {
  return value_under(annotations, annotation_key);
}

Kind Object::kind() const { return {string_at(json, "/apiVersion"), string_at(json, "/kind")}; }

Key Object::key() const {
  return {std::string{string_at(json, "/metadata/namespace")},
          std::string{string_at(json, "/metadata/name")}};
}

std::string_view Object::uid() const { return string_at(json, "/metadata/uid"); }

std::string_view Object::resource_version() const {
  return string_at(json, "/metadata/resourceVersion");
}

Result<ObjectMeta> Object::metadata() const {
  auto partial = as<PartialObject>();
  if (!partial) return partial.error();
  return std::move(partial->metadata);
}

Result<void> Codec<Object>::decode(const Json& json, Object& out) {
  if (!json.is_object()) return detail::mismatch("an object", json);
  out.json = json;
  return {};
}

ObjectRef ref_of(const Object& object) {
  return {object.kind(), object.key(), std::string{object.uid()}};
}

ObjectRef ref_of(const PartialObject& object) {
  return {{object.api_version, object.kind}, object.metadata.key(), object.metadata.uid};
}

}  // namespace keelson
