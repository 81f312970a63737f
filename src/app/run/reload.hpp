#pragma once
#include <functional>
#include <string>
#include "app/config/configuration.hpp"

namespace keelson::app {

/// What a running process can change about itself.
struct Adjustable {
  Logger log;
  std::function<void(std::string_view loop, std::size_t limit)> set_concurrency;
};

/// Loads `request` again, applies its log level and concurrency limits, and logs what else differs
/// from `running`. If it cannot be loaded, that is logged and nothing changes.
void reload(const ConfigRequest& request, const Configuration& running, const Adjustable& process);

}  // namespace keelson::app
