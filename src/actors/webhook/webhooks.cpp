#include <keelson/sync.hpp>
#include <keelson/webhook.hpp>
#include "actors/webhook/review.hpp"
#include "net/async/coroutine.hpp"

#include <stdexcept>

namespace keelson {
namespace webhook {
namespace {

/// The most that an API server waits for a webhook.
constexpr Duration longest_call = std::chrono::seconds{30};

/// Counts one request as in flight, and times it.
class InFlight {
 public:
  InFlight(const Gauge& gauge, const Histogram& latency) : gauge_(gauge), latency_(latency) {
    gauge_.add(1);
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() {
    gauge_.add(-1);
    latency_.observe(
        std::chrono::duration<double>{std::chrono::steady_clock::now() - start_}.count());
  }

 private:
  const Gauge& gauge_;
  const Histogram& latency_;
  TimePoint start_ = std::chrono::steady_clock::now();
};

/// One path's hook, as it is served.
class Endpoint {
 public:
  Endpoint(const std::string& path, detail::Hook hook, bool mutates, const Logger& log,
           const Metrics& metrics, std::optional<Client> client)
      : hook_(std::move(hook)),
        mutates_(mutates),
        log_(log.with("webhook", path)),
        client_(std::move(client)),
        in_flight_(metrics.gauge("controller_runtime_webhook_requests_in_flight",
                                 "Admission requests being served.", {{"webhook", path}})),
        latency_(metrics.histogram("controller_runtime_webhook_latency_seconds",
                                   "Time taken to answer an admission request.",
                                   {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10},
                                   {{"webhook", path}})),
        exceptions_(metrics.counter("controller_runtime_webhook_panics_total",
                                    "Exceptions thrown by admission webhooks.")) {
    for (const int code : {200, 400, 405, 415, 500}) {
      requests_[code] = metrics.counter("controller_runtime_webhook_requests_total",
                                        "Admission requests, by HTTP status code.",
                                        {{"webhook", path}, {"code", std::to_string(code)}});
    }
  }

  Task<Result<ServerResponse>> serve(ServerRequest request) const {
    const InFlight in_flight{in_flight_, latency_};
    auto response = co_await answer(std::move(request));
    requests_.at(response ? response->status : 500).add();
    co_return response;
  }

 private:
  Task<Result<ServerResponse>> answer(ServerRequest request) const {
    if (request.method != Method::post) {
      auto refusal = ServerResponse::text(405, "POST an AdmissionReview\n");
      refusal.headers.push_back({"Allow", "POST"});
      co_return refusal;
    }
    if (!find_header(request.headers, "Content-Type")
             .value_or("")
             .starts_with("application/json")) {
      co_return ServerResponse::text(415, "the Content-Type must be application/json\n");
    }
    auto review = parse_review(request.body);
    if (!review) co_return ServerResponse::text(400, review.error().text() + "\n");
    review->request.client = client_;

    const auto asked = parse_duration(request.query("timeout").value_or(""));
    const Duration timeout = asked ? std::min(*asked, longest_call) : longest_call;
    const bool patches = mutates_ && review->request.operation != AdmissionOperation::delete_;
    const Json received = patches ? review->object : Json();
    AdmissionVerdict verdict;
    const auto judged = co_await with_timeout(timeout, judge(&*review, &verdict));
    if (co_await is_cancelled()) co_return cancelled_error();
    if (!judged) {
      log_failure(*review, judged.error());
      verdict = AdmissionVerdict::deny(judged.error().text(), 500);
    }
    JsonArray patch;
    if (patches && verdict.allowed) patch = diff_operations(received, review->object);
    co_return ServerResponse::json(200, answer_review(*review, verdict, std::move(patch)));
  }

  Task<Result<void>> judge(Review* review, AdmissionVerdict* verdict) const {
    Error thrown;
    try {
      auto given = co_await hook_(review->request, review->object, review->old_object);
      if (!given) co_return given.error();
      *verdict = std::move(*given);
      co_return Result<void>{};
    } catch (...) {
      thrown = detail::error_from_exception(std::current_exception());
    }
    if (thrown.code == Errc::cancelled) co_return thrown;
    exceptions_.add();
    log_failure(*review, thrown);
    *verdict = AdmissionVerdict::deny("the webhook failed; its log says why", 500);
    co_return Result<void>{};
  }

  void log_failure(const Review& review, const Error& error) const {
    log_.error("an admission webhook failed", {{"kind", review.request.kind.text()},
                                               {"key", review.request.key.text()},
                                               {"error", error.text()}});
  }

  detail::Hook hook_;
  bool mutates_;
  Logger log_;
  std::optional<Client> client_;
  Gauge in_flight_;
  Histogram latency_;
  Counter exceptions_;
  std::map<int, Counter> requests_;
};

using Endpoints = std::map<std::string, Endpoint, std::less<>>;

Task<Result<ServerResponse>> route_review(std::shared_ptr<const Endpoints> endpoints,
                                          ServerRequest request) {
  const auto found = endpoints->find(request.path());
  if (found == endpoints->end()) co_return ServerResponse::text(404, "no such webhook\n");
  co_return co_await found->second.serve(std::move(request));
}

}  // namespace
}  // namespace webhook

Webhooks& Webhooks::add_route(std::string path, Route route) {
  if (!path.starts_with('/') || routes_.contains(path)) {
    throw std::invalid_argument{"a webhook needs a path of its own that starts with /: " + path};
  }
  routes_.emplace(std::move(path), std::move(route));
  return *this;
}

HttpHandler Webhooks::handler(const Logger& log, const Metrics& metrics,
                              const std::optional<Client>& client) const {
  auto endpoints = std::make_shared<webhook::Endpoints>();
  for (const auto& [path, route] : routes_) {
    endpoints->try_emplace(path, path, route.hook, route.mutates, log, metrics, client);
  }
  return [endpoints](ServerRequest request) {
    return webhook::route_review(endpoints, std::move(request));
  };
}

}  // namespace keelson
