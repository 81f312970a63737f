#pragma once
#include "actors/admin/operations.hpp"

namespace keelson::detail {

/// Serves some of the manager's routes on an address other than `ManagerOptions::listen`. `setting`
/// is what the user calls that address, for an error.
void add_listener(Manager& manager, std::string listen, OperationsRoutes routes,
                  std::string setting);

/// A serving certificate and its key. With neither, one is made at start-up and signs itself.
struct ServingFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
};

/// Serves /metrics alone, over TLS, to those whom `MetricsAccess` lets in, and declares the rights
/// to ask.
void add_secure_metrics(Manager& manager, std::string listen, ServingFiles files,
                        std::string setting);

}  // namespace keelson::detail
