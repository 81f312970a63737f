#pragma once
#include <keelson/context.hpp>
#include "cloud/endpoint.hpp"
#include "cloud/renewed.hpp"

#include <memory>
#include <optional>
#include <string>

namespace keelson::cloud {

/// A bearer token that renews itself.
using Tokens = std::shared_ptr<Renewed<std::string>>;

/// What every client in this folder takes from the process that it runs in.
struct Environment {
  Duration timeout = std::chrono::seconds{30};  ///< For each request.
  Logger log;
  Metrics metrics;
  std::shared_ptr<Clock> clock = real_clock();
  std::shared_ptr<Transport> transport;  ///< If set, as by a test, it carries every request.
};

/// An HTTP server outside the cluster. It connects on first use, on its caller's threads, so it can
/// be made before they exist and may outlive them. It is a cheap shared handle for any thread.
class Service {
 public:
  /// `tokens` may be null. A token that meets a 401 is not used again.
  Service(ClusterConfig config, Tokens tokens, const Environment& environment);

  /// Checks the configuration and its files without connecting. Errors: `bad_input`.
  [[nodiscard]] Result<void> check() const;

  /// For a request that changes nothing. Errors: those of `Transport`; `unauthorized` without a
  /// token, so that a token server's 404 is never taken for this server's.
  [[nodiscard]] Task<Result<HttpResponse>> ask(HttpRequest request) const;
  /// For one that does: see `Context::write`.
  [[nodiscard]] Task<Result<std::optional<HttpResponse>>> write(HttpRequest request,
                                                                Context ctx) const;

  /// The body of a successful answer to `ask`. Errors also come from `response_error`.
  [[nodiscard]] Task<Result<std::string>> fetch_text(HttpRequest request) const;
  template <class T>
  [[nodiscard]] Task<Result<T>> fetch(HttpRequest request) const {
    const auto body = co_await fetch_text(std::move(request));
    if (!body) co_return body.error();
    co_return from_text<T>(*body);
  }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace keelson::cloud
