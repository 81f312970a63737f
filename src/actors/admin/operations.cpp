#include "actors/admin/operations.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include "actors/admin/actors_report.hpp"
#include "actors/admin/probe.hpp"

namespace keelson::detail {
namespace {

/// The probe that `/<endpoint>` or `/<endpoint>/<check>` asks for.
std::optional<Probe> probe_of(const ServerRequest& request, const std::string& endpoint) {
  const std::string path{request.path()};
  const std::string root = '/' + endpoint;
  if (path != root && !path.starts_with(root + '/')) return std::nullopt;
  return Probe{.endpoint = endpoint,
               .only = path == root ? "" : path.substr(root.size() + 1),
               .excluded = request.query_all("exclude"),
               .verbose = request.query("verbose").has_value(),
               .show_reasons = request.peer_is_loopback};
}

/// An answer at all shows that the event loop turns, which is all that "ping" claims.
std::vector<HealthCheck> with_ping(std::vector<HealthCheck> checks) {
  if (std::ranges::find(checks, "ping", &HealthCheck::name) == checks.end()) {
    checks.insert(checks.begin(), {.name = "ping"});
  }
  return checks;
}

Task<Result<void>> run_operations_server(std::string listen, Metrics metrics,
                                         std::function<ManagerStatus()> status, Logger log,
                                         OperationsRoutes routes) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto server = HttpServer::listen(executor, operations_port(std::move(listen), log));
  if (!server) co_return server.error().during("serving metrics and probes");
  log.debug("serving metrics and probes", {{"url", server->url()}});
  co_return co_await server->run([&](ServerRequest request) -> Task<Result<ServerResponse>> {
    const bool for_metrics = request.path() == "/metrics";
    if (routes == OperationsRoutes::only_metrics && !for_metrics)
      co_return ServerResponse::text(404, "try /metrics\n");
    if (routes == OperationsRoutes::all_but_metrics && for_metrics)
      co_return ServerResponse::text(404, "try /healthz or /readyz\n");
    co_return answer_operations(request, metrics, status);
  });
}

}  // namespace

HttpServerOptions operations_port(std::string listen, Logger log) {
  return {.listen = std::move(listen),
          .max_body_bytes = limits::probe_body_bytes,
          .max_connections = limits::probe_connections,
          .log = std::move(log)};
}

ServerResponse answer_operations(const ServerRequest& request, const Metrics& metrics,
                                 const std::function<ManagerStatus()>& status) {
  if (request.method != Method::get && request.method != Method::head) {
    auto refusal = ServerResponse::text(405, "only GET and HEAD are served\n");
    refusal.headers.push_back({"Allow", "GET, HEAD"});
    return refusal;
  }
  if (request.path() == "/metrics") {
    return {.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
            .body = metrics.render()};
  }
  if (const auto probe = probe_of(request, "healthz")) {
    return answer_probe(*probe, with_ping(status().liveness));
  }
  if (const auto probe = probe_of(request, "readyz"))
    return answer_probe(*probe, status().readiness);
  if (request.path() == "/debug/actors") {
    if (!request.peer_is_loopback) {
      return ServerResponse::text(403, "only for loopback peers: use kubectl port-forward\n");
    }
    return ServerResponse::json(200, report_text(report_of(status())));
  }
  return ServerResponse::text(404, "try /metrics, /healthz, /readyz or /debug/actors\n");
}

Task<Result<void>> serve_operations(std::string listen, Metrics metrics,
                                    std::function<ManagerStatus()> status, Logger log,
                                    OperationsRoutes routes) {
  return catch_cancellation(run_operations_server(std::move(listen), std::move(metrics),
                                                  std::move(status), std::move(log), routes));
}

}  // namespace keelson::detail
