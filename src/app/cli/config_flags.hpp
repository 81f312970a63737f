#pragma once
#include "app/cli/command.hpp"
#include "app/config/configuration.hpp"

namespace keelson::app {

/// Declares --config, --controllers and --set, which fill in `request`.
void declare_config_flags(Flags& flags, ConfigRequest& request);

}  // namespace keelson::app
