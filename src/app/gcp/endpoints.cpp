#include "app/gcp/endpoints.hpp"

#include <algorithm>
#include "actors/admin/operations.hpp"

namespace keelson::app::gcp {
namespace {

ManagerStatus with_informer_check(ManagerStatus status) {
  const bool waiting = status.leadership != Leadership::standby &&
                       !std::ranges::all_of(status.watches, &WatchStatus::synced);
  status.liveness.push_back(
      {.name = "shared informers", .problem = waiting ? "a cache has not synced" : ""});
  return status;
}

}  // namespace

void add_endpoints(Manager& manager, const std::string& listen) {
  manager.add_task("health-and-metrics", Phase::always, [&manager, listen](Context ctx) {
    return detail::serve_operations(
        listen, ctx.metrics(), [&manager] { return with_informer_check(manager.status()); },
        ctx.log());
  });
}

}  // namespace keelson::app::gcp
