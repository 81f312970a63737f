#include "actors/manager/listener.hpp"

#include "actors/manager/manager_state.hpp"

namespace keelson::detail {

void add_listener(Manager& manager, std::string listen, OperationsRoutes routes,
                  std::string setting) {
  // The state owns its tasks, and so outlives them.
  const ManagerState* state = &ManagerAccess::state(manager);
  manager.add_task(routes == OperationsRoutes::only_metrics ? "metrics" : "probes", Phase::always,
                   [state, routes, listen = std::move(listen),
                    setting = std::move(setting)](Context ctx) -> Task<Result<void>> {
                     const auto served = co_await serve_operations(
                         listen, ctx.metrics(), [state] { return state->status(); }, ctx.log(),
                         routes);
                     co_return served ? served : served.error().during(setting);
                   });
}

}  // namespace keelson::detail
