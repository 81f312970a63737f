#include "app/run/metrics_listener.hpp"

#include <boost/asio/this_coro.hpp>

#include "actors/admin/operations.hpp"

namespace keelson::app {
namespace {

Task<Result<void>> serve_only_metrics(std::string listen, Context ctx) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto server = HttpServer::listen(executor, {.listen = std::move(listen),
                                                    .max_body_bytes = limits::probe_body_bytes,
                                                    .max_connections = limits::probe_connections,
                                                    .log = ctx.log()});
  if (!server) co_return server.error().during("http.metrics_listen");
  co_return co_await server->run([&ctx](ServerRequest request) -> Task<Result<ServerResponse>> {
    if (request.path() != "/metrics") co_return ServerResponse::text(404, "try /metrics\n");
    co_return detail::answer_operations(request, ctx.metrics(), {});
  });
}

}  // namespace

void add_metrics_listener(Manager& manager, std::string listen) {
  manager.add_task("metrics", Phase::always, [listen = std::move(listen)](Context ctx) {
    return serve_only_metrics(listen, std::move(ctx));
  });
}

}  // namespace keelson::app
