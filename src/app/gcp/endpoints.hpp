#pragma once
#include <keelson/manager.hpp>

#include <string>

namespace keelson::app::gcp {

/// Serves the manager's usual endpoints on `listen`, but with the original's /healthz, which also
/// fails while the leader's caches are not synced. `manager` must stay where it is.
void add_endpoints(Manager& manager, const std::string& listen);

}  // namespace keelson::app::gcp
