#pragma once
#include <set>

#include "testkit/simulated/storage.hpp"

namespace keelson::testkit::simulated {

/// The built-in kinds that controllers most often use.
[[nodiscard]] std::vector<Resource> common_kinds();

struct DiscoverySettings {
  bool aggregated = true;
  std::set<std::string> failing_groups;
};

/// Answers a request for any path that is not a resource's.
[[nodiscard]] HttpResponse answer_discovery(const Storage& storage,
                                            const DiscoverySettings& settings, const Call& call);

[[nodiscard]] HttpResponse no_such_path();
[[nodiscard]] HttpResponse group_unavailable();

}  // namespace keelson::testkit::simulated
