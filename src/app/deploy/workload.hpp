#pragma once
#include <vector>
#include "app/deploy/installation.hpp"

namespace keelson::app::deploy {

/// The ConfigMap, the Deployment and, for several replicas, the PodDisruptionBudget.
[[nodiscard]] std::vector<Json> workload_objects(const Installation& installation);

}  // namespace keelson::app::deploy
