#include "app/gcp/endpoints.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include "actors/operations.hpp"

namespace keelson::app::gcp {
namespace {

ManagerStatus with_informer_check(ManagerStatus status) {
  const bool waiting = status.leadership != Leadership::standby &&
                       !std::ranges::all_of(status.watches, &WatchStatus::synced);
  status.liveness.push_back(
      {.name = "shared informers", .problem = waiting ? "a cache has not synced" : ""});
  return status;
}

Task<Result<void>> serve_only_metrics(std::string listen, Context ctx) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto server = HttpServer::listen(executor, {.listen = std::move(listen),
                                                    .max_body_bytes = 4096,
                                                    .max_connections = 256,
                                                    .log = ctx.log()});
  if (!server) co_return server.error().during("--metrics-port");
  co_return co_await server->run([&ctx](ServerRequest request) -> Task<Result<ServerResponse>> {
    if (request.path() != "/metrics") co_return ServerResponse::text(404, "try /metrics\n");
    co_return detail::answer_operations(request, ctx.metrics(), {});
  });
}

}  // namespace

void add_endpoints(Manager& manager, const std::string& listen, const std::string& metrics_listen) {
  manager.add_task("health-and-metrics", Phase::always, [&manager, listen](Context ctx) {
    return detail::serve_operations(
        listen, ctx.metrics(), [&manager] { return with_informer_check(manager.status()); },
        ctx.log());
  });
  if (metrics_listen.empty()) return;
  manager.add_task("metrics", Phase::always, [metrics_listen](Context ctx) {
    return serve_only_metrics(metrics_listen, std::move(ctx));
  });
}

}  // namespace keelson::app::gcp
