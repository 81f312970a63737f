#pragma once
#include <keelson/election.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// \file
/// What a loop, or the runtime beneath it, must be allowed to do. All RBAC is made from these.

namespace keelson::app {

enum class Verb : std::uint8_t {
  get,
  list,
  watch,
  create,
  update,
  patch,
  remove,
  approve,
  sign,
};

/// As RBAC spells it.
[[nodiscard]] std::string_view spelling_of(Verb verb);

/// Where the objects of a right are.
struct Place {
  enum class Extent : std::uint8_t { cluster, watched, one };
  Extent extent = Extent::cluster;
  std::string ns;

  /// They have no namespace, or are reached in all of them whatever `runtime.namespaces` says.
  [[nodiscard]] static Place cluster() { return {}; }
  /// In `runtime.namespaces`, or in every namespace if that is empty.
  [[nodiscard]] static Place watched() { return {.extent = Extent::watched}; }
  [[nodiscard]] static Place in(std::string ns) { return {Extent::one, std::move(ns)}; }
};

struct Right {
  Place place;
  std::string group;
  std::string resource;  ///< "pods", or "pods/status".
  std::set<Verb> verbs;
  std::set<std::string> names;  ///< Empty: any. RBAC cannot confine `create` to names.
};

using Rights = std::vector<Right>;

[[nodiscard]] Rights operator+(Rights rights, const Rights& more);

/// For `Context::event`. Events about cluster-scoped objects are in "default".
[[nodiscard]] Rights event_rights(const Place& place);

/// For taking part in an election.
[[nodiscard]] Rights lease_rights(const ElectionOptions& election);

}  // namespace keelson::app
