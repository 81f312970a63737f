#pragma once
#include <keelson/manager.hpp>

namespace keelson::loops::kubedns_defaults {

/// Publishes each kOps Cluster's completed `kubeDNS` in a ConfigMap beside it.
Controller add_loop(Manager& manager, ControllerOptions options);

}  // namespace keelson::loops::kubedns_defaults
