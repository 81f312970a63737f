#include "actors/webhook/managed.hpp"

#include <boost/asio/this_coro.hpp>

#include <atomic>

namespace keelson {
namespace {

constexpr Duration review_grace = std::chrono::seconds{5};

Task<Result<void>> serve_webhooks(detail::WebhookServer setup, Context ctx,
                                  std::shared_ptr<std::atomic<bool>> listening) {
  HttpServerOptions& options = setup.options;
  if (!options.key_pair && (options.certificate.empty() || options.key.empty())) {
    co_return Error{Errc::bad_input, "a webhook server needs a certificate and its key"};
  }
  if (setup.has_certificate) {
    if (auto waited = co_await setup.has_certificate->wait(); !waited) co_return waited;
  }
  options.shutdown_grace = review_grace;
  options.log = ctx.log();
  options.metrics = ctx.metrics();
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto server = HttpServer::listen(executor, std::move(options));
  if (!server) co_return server.error();
  ctx.log().info("serving webhooks", {{"url", server->url()}});
  *listening = true;
  auto outcome = co_await server->run(setup.handler(ctx));
  *listening = false;
  co_return outcome;
}

}  // namespace

void detail::add_webhook_server(Manager& manager, WebhookServer server) {
  const auto listening = std::make_shared<std::atomic<bool>>(false);
  manager.add_readiness_check("webhooks", [listening]() -> Result<void> {
    if (*listening) return {};
    return Error{Errc::failed, "the webhook server is not listening"};
  });
  manager.add_task("webhooks", Phase::always, [server = std::move(server), listening](Context ctx) {
    return serve_webhooks(server, std::move(ctx), listening);
  });
}

void Webhooks::add_to(Manager& manager, WebhookOptions options) const {
  detail::add_webhook_server(manager,
                             {.options = {.listen = std::move(options.listen),
                                          .certificate = std::move(options.certificate),
                                          .key = std::move(options.key),
                                          .client_authority = std::move(options.client_authority),
                                          .max_body_bytes = limits::review_bytes},
                              .handler = [hooks = *this](const Context& ctx) {
                                return hooks.handler(ctx.log(), ctx.metrics(), ctx.client());
                              }});
}

}  // namespace keelson
