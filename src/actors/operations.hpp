#pragma once
#include <keelson/manager.hpp>

#include <functional>
#include <string>

namespace keelson::detail {

/// Serves /metrics, /healthz, /readyz and /debug/actors on `listen` until it is cancelled. `status`
/// is called from any thread.
///
/// Errors: `bad_input` for an address that is wrong or taken; `cancelled`.
[[nodiscard]] Task<Result<void>> serve_operations(std::string listen, Metrics metrics,
                                                  std::function<ManagerStatus()> status,
                                                  Logger log);

}  // namespace keelson::detail
