#pragma once
#include <keelson/cluster_config.hpp>

#include <functional>
#include "app/config/configuration.hpp"

namespace keelson::app {

struct RunRequest {
  ConfigRequest config;
  ClusterChoice cluster;
  bool dry_run = false;
  std::function<void(Manager&)> extend;  ///< If set, called once the loops are installed.
};

/// Runs the configured loops until a signal ends them, and gives the exit code. SIGHUP loads the
/// request again, for its concurrency limits and log level.
///
/// Errors: `bad_input`, before anything has started.
[[nodiscard]] Result<int> run_loops(const RunRequest& request);

/// What the loops declare with these settings, without the election's. It reads no file and
/// reaches no server.
[[nodiscard]] Result<rbac::Rights> rights_of_loops(const Configuration& configuration);

}  // namespace keelson::app
