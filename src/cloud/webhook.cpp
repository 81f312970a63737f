#include "cloud/webhook.hpp"
#include "cloud/retry_plan.hpp"

namespace keelson::cloud {

Result<Webhook> Webhook::create(ClusterConfig config, Tokens tokens, std::optional<Rate> rate,
                                const Environment& environment) {
  const auto endpoint = Endpoint::parse(config.server);
  if (!endpoint) return endpoint.error();
  config.server = endpoint->origin;
  Service service{std::move(config), std::move(tokens), environment};
  if (auto usable = service.check(); !usable) return usable.error();
  Webhook webhook{std::move(service),
                  endpoint->target("timeout=" + format_duration(environment.timeout)),
                  environment.clock};
  if (rate) webhook.limiter_.emplace(rate->per_second, rate->burst, environment.clock);
  return webhook;
}

Task<Result<std::string>> Webhook::ask(std::string json) const {
  auto body = co_await call(std::move(json), std::nullopt);
  if (!body) co_return body.error();
  co_return std::move(*body).value_or("");
}

Task<Result<std::optional<std::string>>> Webhook::write(std::string json, Context ctx) const {
  return call(std::move(json), std::move(ctx));
}

Task<std::optional<Result<HttpResponse>>> Webhook::attempt(std::string json,
                                                           std::optional<Context> ctx) const {
  using Outcome = Result<HttpResponse>;
  if (limiter_) {
    if (auto admitted = co_await limiter_->acquire(); !admitted)
      co_return Outcome{admitted.error()};
  }
  HttpRequest request{
      .method = Method::post,
      .target = target_,
      .headers = {{"Content-Type", "application/json"}, {"Accept", "application/json, */*"}},
      .body = std::move(json)};
  if (!ctx) co_return co_await service_.ask(std::move(request));
  auto written = co_await service_.write(std::move(request), *ctx);
  if (!written) co_return Outcome{written.error()};
  std::optional<HttpResponse>& response = *written;
  if (!response) co_return std::nullopt;
  co_return Outcome{std::move(*response)};
}

Task<Result<std::optional<std::string>>> Webhook::call(std::string json,
                                                       std::optional<Context> ctx) const {
  constexpr double jitter = 0.2;
  constexpr int last_success = 206;
  RetryPlan plan;
  while (true) {
    auto sent = co_await attempt(json, ctx);
    if (!sent) co_return std::optional<std::string>{};
    Result<HttpResponse>& outcome = *sent;
    if (const auto wait = plan.after(outcome)) {
      const auto slept = co_await sleep_for(jittered(*wait, jitter), clock_);
      if (!slept) co_return slept.error();
      continue;
    }
    if (!outcome) co_return outcome.error();
    if (!outcome->ok() || outcome->status > last_success) co_return response_error(*outcome);
    co_return std::optional{std::move(outcome->body)};
  }
}

}  // namespace keelson::cloud
