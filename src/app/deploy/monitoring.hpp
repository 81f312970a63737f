#pragma once
#include <vector>
#include "app/deploy/installation.hpp"

namespace keelson::app::deploy {

/// The Service in front of /metrics and, where that is secure, a ClusterRole for its readers.
[[nodiscard]] std::vector<Json> metrics_objects(const Installation& installation);

/// The Prometheus Operator's PodMonitor and, for secure metrics, the account whose token it shows.
[[nodiscard]] std::vector<Json> pod_monitor_objects(const Installation& installation);

}  // namespace keelson::app::deploy
