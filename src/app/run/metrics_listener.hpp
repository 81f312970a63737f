#pragma once
#include <keelson/manager.hpp>

#include <string>

namespace keelson::app {

/// Has the manager serve /metrics, and nothing else, on a second address.
void add_metrics_listener(Manager& manager, std::string listen);

}  // namespace keelson::app
