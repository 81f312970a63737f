#pragma once
#include "cloud/service.hpp"

#include <optional>
#include <string>

namespace keelson::cloud {

/// A URL that is sent JSON, with the retries of `RetryPlan`. It is a cheap shared handle.
/// Errors: those of `Service` and `response_error`.
class Webhook {
 public:
  /// `config.server` is the whole URL. `tokens` may be null. Errors: `bad_input`.
  [[nodiscard]] static Result<Webhook> create(ClusterConfig config, Tokens tokens,
                                              std::optional<Rate> rate,
                                              const Environment& environment);
  /// One with no URL, for a loop that is declared and never run.
  [[nodiscard]] static Webhook unreachable(const Environment& environment) {
    return {Service{{}, nullptr, environment}, "", environment.clock};
  }

  /// For a question. Gives the body of the answer.
  [[nodiscard]] Task<Result<std::string>> ask(std::string json) const;
  /// For a call that changes something: see `Context::write`. Gives nothing in a dry run.
  [[nodiscard]] Task<Result<std::optional<std::string>>> write(std::string json, Context ctx) const;

 private:
  Webhook(Service service, std::string target, std::shared_ptr<Clock> clock)
      : service_(std::move(service)), target_(std::move(target)), clock_(std::move(clock)) {}

  /// A write if there is a context. Gives nothing in a dry run.
  [[nodiscard]] Task<std::optional<Result<HttpResponse>>> attempt(std::string json,
                                                                  std::optional<Context> ctx) const;
  [[nodiscard]] Task<Result<std::optional<std::string>>> call(std::string json,
                                                              std::optional<Context> ctx) const;

  Service service_;
  std::string target_;
  std::shared_ptr<Clock> clock_;
  std::optional<RateLimiter> limiter_;
};

}  // namespace keelson::cloud
