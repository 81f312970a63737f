#pragma once
#include <keelson/codec.hpp>
#include <keelson/key.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace keelson {
namespace detail {
/// How much of the stored object a value was read from. It is never serialised, and has no part in
/// comparisons.
struct Origin {
  enum class Read : std::uint8_t { unknown, whole, metadata_only };
  Read read = Read::unknown;

  [[nodiscard]] bool metadata_only() const { return read == Read::metadata_only; }
  bool operator==(const Origin& /*other*/) const { return true; }
};

template <std::size_t Index, class T>
auto&& member_at(T&& object) {
  using Member = boost::mp11::mp_at_c<Members<std::remove_cvref_t<T>>, Index>;
  return std::forward<T>(object).*Member::pointer;
}
}  // namespace detail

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

/// All of an object's metadata but `managedFields`, which an `Object` from a `Client` has.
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
  // NOLINTBEGIN(*-redundant-member-init): they spare older initialisers a warning.
  std::optional<std::int64_t> deletion_grace_period_seconds{};
  std::string self_link{};  ///< No server sets it any more.
  // NOLINTEND(*-redundant-member-init)
  detail::Origin origin_{};  // NOLINT(*-identifier-naming, *-redundant-member-init): keelson's own.

  static constexpr std::size_t undescribed_members = 1;
  static constexpr JsonNames<1> json_names{{{"ns", "namespace"}}};

  [[nodiscard]] Key key() const { return {ns, name}; }
  [[nodiscard]] std::optional<std::string_view> label(std::string_view label_key) const;
  [[nodiscard]] std::optional<std::string_view> annotation(std::string_view annotation_key) const;
  bool operator==(const ObjectMeta&) const = default;

  /// For structured bindings, which see the members as far as `finalizers`.
  template <std::size_t Index, class Self>
    requires std::same_as<std::remove_cvref_t<Self>, ObjectMeta>
  friend auto&& get(Self&& self) {
    return detail::member_at<Index>(std::forward<Self>(self));
  }
};
BOOST_DESCRIBE_STRUCT(ObjectMeta, (),
                      (name, generate_name, ns, uid, resource_version, generation,
                       creation_timestamp, deletion_timestamp, labels, annotations,
                       owner_references, finalizers, deletion_grace_period_seconds, self_link))
template <>
inline constexpr bool detail::zero_means_absent<ObjectMeta> = true;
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
  detail::Origin origin_{};  // NOLINT(*-identifier-naming, *-redundant-member-init): keelson's own.

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] Key key() const;
  [[nodiscard]] std::string_view uid() const;
  [[nodiscard]] std::string_view resource_version() const;
  [[nodiscard]] Result<ObjectMeta> metadata() const;

  template <class T>
  [[nodiscard]] Result<T> as() const;
  bool operator==(const Object&) const = default;

  /// For structured bindings, which see `json` alone.
  template <std::size_t Index, class Self>
    requires std::same_as<std::remove_cvref_t<Self>, Object>
  friend auto&& get(Self&& self) {
    return std::forward<Self>(self).json;
  }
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
/// Where `object` keeps its origin. Null for a type that has no such place.
template <class T>
auto* origin_in(T& object) {
  if constexpr (requires { Origin{object.metadata.origin_}; }) {
    return &object.metadata.origin_;
  } else if constexpr (std::derived_from<T, Object>) {
    return &object.origin_;
  } else {
    return static_cast<Origin*>(nullptr);
  }
}

template <class T>
Result<T> with_origin(Result<T> object, Origin origin) {
  if (Origin* place = object ? origin_in(*object) : nullptr) *place = origin;
  return object;
}

/// `value` as an `Object` of the same origin.
template <class T>
Object to_object(const T& value) {
  const Origin* origin = origin_in(value);
  return {to_json(value), origin != nullptr ? *origin : Origin{}};
}

inline Origin origin_of_read(bool metadata_only) {
  return {metadata_only ? Origin::Read::metadata_only : Origin::Read::whole};
}

// The library holds the next three for the kinds in kinds/, whose constructors and destructors
// take long to compile.

template <class T>
std::shared_ptr<T> new_blank() {
  return std::make_shared<T>();
}

/// The part of a whole object that a struct can see.
template <class T>
Result<Json> view_as(const Json& whole) {
  auto object = from_json<T>(whole);
  if (!object) return object.error();
  return to_json(*object);
}

/// Reads a reply or a cache entry as whichever form the caller asked for.
template <class T>
Result<T> read_as(std::string_view text, bool metadata_only = false) {
  const Origin origin = origin_of_read(metadata_only);
  if constexpr (std::same_as<T, Ignored>) {
    return Ignored{};
  } else if constexpr (std::same_as<T, Object>) {
    auto json = parse_json(text);
    if (!json) return json.error();
    return Object{std::move(*json), origin};
  } else {
    return with_origin(from_text<T>(text), origin);
  }
}
}  // namespace detail

template <class T>
Result<T> Object::as() const {
  return detail::with_origin(from_json<T>(json), origin_);
}

}  // namespace keelson

template <>
struct std::tuple_size<keelson::ObjectMeta> : std::integral_constant<std::size_t, 12> {};
template <std::size_t Index>
struct std::tuple_element<Index, keelson::ObjectMeta> {
  using type = std::remove_reference_t<decltype(get<Index>(std::declval<keelson::ObjectMeta>()))>;
};

template <>
struct std::tuple_size<keelson::Object> : std::integral_constant<std::size_t, 1> {};
template <>
struct std::tuple_element<0, keelson::Object> {
  using type = keelson::Json;
};
