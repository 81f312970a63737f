#pragma once
#include <keelson/discovery.hpp>
#include <keelson/election.hpp>
#include <keelson/object.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// \file
/// What a program must be allowed to do. `Manager::rights` works it out from the declarations.
///
/// RBAC names a kind by its plural. That is known for the built-in kinds and for an `Operator`'s
/// own. Any other struct states it, and whether its objects have no namespace:
///
///     static constexpr std::string_view plural = "clusterissuers";
///     static constexpr bool cluster_scoped = true;

namespace keelson {
namespace rbac {

enum class Verb : std::uint8_t {
  get,
  list,
  watch,
  create,
  update,
  patch,   ///< An apply takes this, and `create` if the object is new.
  remove,  ///< "delete"
  approve,
  sign,
  remove_all,  ///< "deletecollection"
  attest,
  bind,
  escalate,
  impersonate,
  use,
};
using enum Verb;
using Verbs = std::set<Verb>;

/// As RBAC spells it.
[[nodiscard]] std::string_view to_string(Verb verb);

/// Narrows a right to a kind.
struct Only {
  std::string subresource{};  ///< Such as "status", "log" or "eviction".
  std::string ns{};           ///< Empty: the manager's namespaces, which by default are all.
  /// Empty: any. RBAC confines `create` to names only in an apply, or for a subresource.
  std::set<std::string> names{};
};

/// One rule of a role.
struct Right {
  std::string group;
  std::string resource;  ///< "pods", or "pods/status".
  Verbs verbs;
  std::set<std::string> names{};  ///< Empty: any.
  std::string ns{};               ///< Empty: the whole cluster.
  bool operator==(const Right&) const = default;
};
using Rights = std::vector<Right>;

/// For taking part in an election whose `ns` and `name` are set.
[[nodiscard]] Rights for_election(const ElectionOptions& election);

/// The ServiceAccount; a ClusterRole, if any right is cluster-wide; a Role in each namespace that
/// has further rights; and their bindings. All but the account take `role`'s name and labels.
/// The result does not depend on the order of `rights`.
[[nodiscard]] std::vector<Json> objects_for(const Rights& rights, const Key& account,
                                            const ObjectMeta& role);

}  // namespace rbac

namespace detail {
/// A struct's kind and scope, and its plural if it states one.
template <Typed T>
Resource stated_resource() {
  Resource resource;
  resource.kind = kind_of<T>();
  resource.namespaced = true;
  if constexpr (requires { std::string_view{*&T::plural}; }) resource.plural = T::plural;
  if constexpr (requires { bool{*&T::cluster_scoped}; }) resource.namespaced = !T::cluster_scoped;
  return resource;
}
}  // namespace detail

}  // namespace keelson
