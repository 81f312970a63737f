#pragma once
#include "actors/admin/operations.hpp"

namespace keelson::detail {

/// Serves some of the manager's routes on an address other than `ManagerOptions::listen`. `setting`
/// is what the user calls that address, for an error.
void add_listener(Manager& manager, std::string listen, OperationsRoutes routes,
                  std::string setting);

}  // namespace keelson::detail
