#pragma once
#include <keelson/http_server.hpp>
#include <keelson/manager.hpp>

#include <functional>
#include <string>

namespace keelson::detail {

enum class OperationsRoutes : std::uint8_t { all, only_metrics, all_but_metrics };

/// The limits of a port for metrics and probes.
[[nodiscard]] HttpServerOptions operations_port(std::string listen, Logger log);

/// Serves /metrics, /healthz, /readyz and /debug/actors on `listen` until it is cancelled. `status`
/// is called from any thread.
///
/// Errors: `bad_input` for an address that is wrong or taken; `cancelled`.
[[nodiscard]] Task<Result<void>> serve_operations(std::string listen, Metrics metrics,
                                                  std::function<ManagerStatus()> status, Logger log,
                                                  OperationsRoutes routes = OperationsRoutes::all);

/// What `serve_operations` answers. Only a loopback peer is shown the cluster's names and errors.
[[nodiscard]] ServerResponse answer_operations(const ServerRequest& request, const Metrics& metrics,
                                               const std::function<ManagerStatus()>& status);

}  // namespace keelson::detail
