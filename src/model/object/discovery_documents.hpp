#pragma once
#include <keelson/discovery.hpp>
#include <keelson/json.hpp>

#include <span>
#include <string>
#include <vector>

/// \file
/// Reading what a cluster says it serves. Versions come in the cluster's order of preference.

namespace keelson::detail {

/// From one group version's APIResourceList.
[[nodiscard]] std::vector<Resource> resources_in(const Json& list);

/// The apiVersions in an APIVersions, APIGroup or APIGroupList.
[[nodiscard]] std::vector<std::string> api_versions_in(const Json& document);

/// Whether it is for discovery to say which version `kind` means.
[[nodiscard]] bool has_open_version(const Kind& kind);
/// The versions that `kind` accepts, best first: "v1beta1,*" gives "v1beta1" and "*".
[[nodiscard]] std::vector<std::string> version_choices(const Kind& kind);

/// All that could be learnt: one group that is down must not hide the others.
struct Served {
  std::vector<Resource> resources;
  std::vector<std::string> silent;  ///< The apiVersions that did not answer.
};

/// Adds what an APIGroupDiscoveryList holds.
void add_aggregated(const Json& list, Served& served);

/// The first resource that kubectl would take `spelling` to mean, or null.
[[nodiscard]] const Resource* find_spelled(std::span<const Resource> resources,
                                           std::string_view spelling);

}  // namespace keelson::detail
