#pragma once
#include <keelson/detail/compiler.hpp>

#include <compare>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

namespace keelson {

/// A shared, immutable value.
template <class T>
using Ref = std::shared_ptr<const T>;

/// Names an object of a known kind. `ns` is empty for one that is cluster-scoped.
struct Key {
  std::string ns;
  std::string name;

  /// "ns/name", or "name".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const Key&) const = default;
};

/// Names a kind of object. Its URL and scope come from the cluster's discovery, never a guess.
struct Kind {
  Kind() = default;
  /// From "v1" or "apps/v1". The version "*", as in "apps/*", means the one the cluster prefers.
  /// Several, as in "example.com/v1beta1,v1alpha1", mean the first of them that is served.
  Kind(std::string_view api_version, std::string_view kind);

  std::string group;
  std::string version;
  std::string name;

  [[nodiscard]] std::string api_version() const;
  /// "Pod", or "Deployment.apps".
  [[nodiscard]] std::string text() const;
  /// Whether both name the same objects, at whatever version.
  [[nodiscard]] bool same_objects(const Kind& other) const {
    return name == other.name && group == other.group;
  }
  auto operator<=>(const Kind&) const = default;
};

/// A struct that stands for a Kubernetes kind. Beside a described member `ObjectMeta metadata`:
///
///     static constexpr std::string_view api_version = "apps/v1", kind = "DaemonSet";
template <class T>
concept Typed = requires(const T& object) {
  { *&T::api_version } -> std::convertible_to<std::string_view>;
  { *&T::kind } -> std::convertible_to<std::string_view>;
  object.metadata;
};

template <Typed T>
[[nodiscard]] const Kind& kind_of() {
  static const Kind kind{T::api_version, T::kind};
  return kind;
}

[[nodiscard]] std::size_t hash_key(std::string_view ns, std::string_view name);
std::ostream& operator<<(std::ostream& out, const Key& key);
std::ostream& operator<<(std::ostream& out, const Kind& kind);

}  // namespace keelson

template <>
struct std::hash<keelson::Key> {
  std::size_t operator()(const keelson::Key& key) const noexcept {
    return keelson::hash_key(key.ns, key.name);
  }
};
