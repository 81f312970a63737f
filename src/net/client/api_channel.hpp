#pragma once
#include <keelson/client.hpp>
#include <keelson/sync.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_set>

namespace keelson::detail {

/// Logs each of the server's warnings once, in bounded memory.
class WarningLog {
 public:
  explicit WarningLog(Logger log) : log_(std::move(log)) {}
  void note(const Headers& headers);

 private:
  Logger log_;
  std::mutex mutex_;
  std::unordered_set<std::size_t> seen_;
};

/// A transport with the API server's manners: the rate limit, Retry-After, warnings, and every
/// unsuccessful status as an `Error`. It must outlive its calls.
struct ApiChannel {
  std::shared_ptr<Transport> transport;
  std::shared_ptr<WarningLog> warnings;
  std::shared_ptr<Clock> clock;
  std::optional<RateLimiter> limiter;

  /// The body of a successful reply. `request.timeout` covers the retries too.
  [[nodiscard]] Task<Result<std::string>> send(HttpRequest request, bool retry = true) const;
  /// A successful reply whose body is still to be read.
  [[nodiscard]] Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) const;
  /// A WebSocket that the server accepted.
  [[nodiscard]] Task<Result<std::unique_ptr<WebSocketStream>>> upgrade(HttpRequest request) const;
};

/// A GET that asks for `media_type`.
[[nodiscard]] HttpRequest api_get(std::string target, Duration timeout,
                                  std::string media_type = "application/json");

}  // namespace keelson::detail
