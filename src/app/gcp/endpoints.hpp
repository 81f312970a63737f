#pragma once
#include <keelson/manager.hpp>

#include <string>

namespace keelson::app::gcp {

/// Serves the manager's usual endpoints on `listen`, but with the original's /healthz, which also
/// fails while the leader's caches are not synced. `metrics_listen`, unless it is empty, serves
/// /metrics alone. `manager` must stay where it is.
void add_endpoints(Manager& manager, const std::string& listen, const std::string& metrics_listen);

}  // namespace keelson::app::gcp
