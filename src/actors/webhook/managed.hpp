#pragma once
#include <keelson/manager.hpp>
#include <keelson/sync.hpp>
#include <keelson/webhook.hpp>

namespace keelson::detail {

struct WebhookServer {
  HttpServerOptions options;  ///< It gets the manager's log and metrics.
  std::function<HttpHandler(const Context&)> handler;
  std::optional<Gate> has_certificate;  ///< If set, it listens only once this is open.
};

/// Serves in every replica, with a readiness check.
void add_webhook_server(Manager& manager, WebhookServer server);

/// The runtime's way into `Webhooks`.
struct WebhookAccess {
  using Route = Webhooks::Route;
  [[nodiscard]] static const std::map<std::string, Route>& routes(const Webhooks& hooks) {
    return hooks.routes_;
  }
};

}  // namespace keelson::detail
