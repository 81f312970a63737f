#include <keelson/manager.hpp>
#include <keelson/webhook.hpp>

#include <boost/asio/this_coro.hpp>

#include <atomic>

namespace keelson {
namespace {

constexpr Duration review_grace = std::chrono::seconds{5};

Task<Result<void>> serve_webhooks(Webhooks hooks, WebhookOptions options, Context ctx,
                                  std::shared_ptr<std::atomic<bool>> listening) {
  if (options.certificate.empty() || options.key.empty()) {
    co_return Error{Errc::bad_input, "a webhook server needs a certificate and its key"};
  }
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto server = HttpServer::listen(executor, {.listen = options.listen,
                                                    .certificate = options.certificate,
                                                    .key = options.key,
                                                    .client_authority = options.client_authority,
                                                    .max_body_bytes = limits::review_bytes,
                                                    .shutdown_grace = review_grace,
                                                    .log = ctx.log(),
                                                    .metrics = ctx.metrics()});
  if (!server) co_return server.error();
  ctx.log().info("serving webhooks", {{"url", server->url()}});
  *listening = true;
  auto outcome = co_await server->run(hooks.handler(ctx.log(), ctx.metrics(), ctx.client()));
  *listening = false;
  co_return outcome;
}

}  // namespace

void Webhooks::add_to(Manager& manager, WebhookOptions options) const {
  const auto listening = std::make_shared<std::atomic<bool>>(false);
  manager.add_readiness_check("webhooks", [listening]() -> Result<void> {
    if (*listening) return {};
    return Error{Errc::failed, "the webhook server is not listening"};
  });
  manager.add_task("webhooks", Phase::always,
                   [hooks = *this, options = std::move(options), listening](Context ctx) {
                     return serve_webhooks(hooks, options, std::move(ctx), listening);
                   });
}

}  // namespace keelson
