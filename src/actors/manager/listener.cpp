#include "actors/manager/listener.hpp"

#include "actors/admin/metrics_access.hpp"
#include "actors/manager/manager_state.hpp"
#include "net/server/key_pair.hpp"

#include <boost/asio/this_coro.hpp>

namespace keelson::detail {
namespace {

HttpServerOptions with_certificate(HttpServerOptions options, const ServingFiles& files,
                                   WallTime now) {
  options.certificate.file = files.certificate;
  options.key.file = files.key;
  if (!files.certificate.empty()) return options;
  // It is never renewed, and lives only as long as the process.
  wire::PemPair own = wire::make_key_pair({.common_name = "keelson",
                                           .hosts = {"localhost", "127.0.0.1", "::1"},
                                           .not_before = now - std::chrono::hours{1},
                                           .not_after = now + std::chrono::days{3650}});
  options.certificate.data = std::move(own.certificate);
  options.key.data = std::move(own.key);
  return options;
}

Task<Result<void>> serve_secure_metrics(std::string listen, ServingFiles files, Context ctx) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto server =
      HttpServer::listen(executor, with_certificate(operations_port(std::move(listen), ctx.log()),
                                                    files, ctx.clock()->wall_time()));
  if (!server) co_return server.error().during("serving metrics");
  MetricsAccess access{ctx.client(), ctx.clock()};
  co_return co_await server->run([&](ServerRequest request) -> Task<Result<ServerResponse>> {
    if (request.path() != "/metrics") co_return ServerResponse::text(404, "try /metrics\n");
    const auto refusal = co_await access.refusal(request.headers);
    if (!refusal) co_return refusal.error();
    if (const std::optional<ServerResponse>& refused = *refusal) co_return *refused;
    co_return answer_operations(request, ctx.metrics(), {});
  });
}

}  // namespace

void add_secure_metrics(Manager& manager, std::string listen, ServingFiles files,
                        std::string setting) {
  manager.may({"authentication.k8s.io", "tokenreviews", {rbac::create}});
  manager.may({"authorization.k8s.io", "subjectaccessreviews", {rbac::create}});
  manager.add_task("metrics", Phase::always,
                   [listen = std::move(listen), files = std::move(files),
                    setting = std::move(setting)](Context ctx) -> Task<Result<void>> {
                     const auto served =
                         co_await serve_secure_metrics(listen, files, std::move(ctx));
                     co_return served ? served : served.error().during(setting);
                   });
}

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
