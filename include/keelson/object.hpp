#pragma once
#include <keelson/codec.hpp>
#include <keelson/key.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace keelson {

using StringMap = std::map<std::string, std::string, std::less<>>;
using Labels = StringMap;
using Annotations = StringMap;

struct OwnerReference {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
  bool controller = false;
  bool block_owner_deletion = false;
  bool operator==(const OwnerReference&) const = default;
};
BOOST_DESCRIBE_STRUCT(OwnerReference, (),
                      (api_version, kind, name, uid, controller, block_owner_deletion))

struct ObjectMeta {
  std::string name;
  std::string generate_name;
  std::string ns;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
  std::optional<WallTime> creation_timestamp;
  std::optional<WallTime> deletion_timestamp;
  Labels labels;
  Annotations annotations;
  std::vector<OwnerReference> owner_references;
  std::vector<std::string> finalizers;

  static constexpr JsonNames<1> json_names{{{"ns", "namespace"}}};

  [[nodiscard]] Key key() const { return {ns, name}; }
  [[nodiscard]] std::optional<std::string_view> label(std::string_view label_key) const;
  [[nodiscard]] std::optional<std::string_view> annotation(std::string_view annotation_key) const;
  bool operator==(const ObjectMeta&) const = default;
};
BOOST_DESCRIBE_STRUCT(ObjectMeta, (),
                      (name, generate_name, ns, uid, resource_version, generation,
                       creation_timestamp, deletion_timestamp, labels, annotations,
                       owner_references, finalizers))
extern template struct Codec<ObjectMeta>;

/// Identifies one object of any kind, as an Event's subject or a child's owner.
struct ObjectRef {
  Kind kind;
  Key key;
  std::string uid;
  bool operator==(const ObjectRef&) const = default;
};

/// An object of any kind, as its whole JSON. Accessors give an empty value for what is absent.
struct Object {
  Json json;

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] Key key() const;
  [[nodiscard]] std::string_view uid() const;
  [[nodiscard]] std::string_view resource_version() const;
  [[nodiscard]] Result<ObjectMeta> metadata() const;

  template <class T>
  [[nodiscard]] Result<T> as() const {
    return from_json<T>(json);
  }
  bool operator==(const Object&) const = default;
};

template <>
struct Codec<Object> {
  static Json encode(const Object& object) { return object.json; }
  static Result<void> decode(const Json& json, Object& out);
};

/// Just an object's type and metadata: what a metadata-only watch holds.
struct PartialObject {
  std::string api_version;
  std::string kind;
  ObjectMeta metadata;
};
BOOST_DESCRIBE_STRUCT(PartialObject, (), (api_version, kind, metadata))

/// As a call's result type: the server's reply is not wanted, so it is not decoded.
struct Ignored {};

[[nodiscard]] ObjectRef ref_of(const Object& object);
[[nodiscard]] ObjectRef ref_of(const PartialObject& object);
template <Typed T>
[[nodiscard]] ObjectRef ref_of(const T& object) {
  return {kind_of<T>(), object.metadata.key(), object.metadata.uid};
}

namespace detail {
/// Reads a reply or a cache entry as whichever form the caller asked for.
template <class T>
Result<T> read_as(std::string_view text) {
  if constexpr (std::same_as<T, Ignored>) {
    return Ignored{};
  } else if constexpr (std::same_as<T, Object>) {
    auto json = parse_json(text);
    if (!json) return json.error();
    return Object{std::move(*json)};
  } else {
    return from_text<T>(text);
  }
}
}  // namespace detail

}  // namespace keelson
