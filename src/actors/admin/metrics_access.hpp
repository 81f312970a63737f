#pragma once
#include <keelson/client.hpp>
#include <keelson/http_server.hpp>

#include <map>
#include <mutex>

namespace keelson::detail {

/// Who may read /metrics: the API server says whose a bearer token is, and whether that user may
/// `get` the non-resource URL. Any thread may call it.
class MetricsAccess {
 public:
  MetricsAccess(Client client, std::shared_ptr<Clock> clock)
      : client_(std::move(client)), clock_(std::move(clock)) {}

  /// The 401 or 403 for a request with these headers, or nothing if it may go on.
  /// Errors: those of `Client`, and then nobody is let in.
  [[nodiscard]] Task<Result<std::optional<ServerResponse>>> refusal(Headers headers);

 private:
  enum class Answer : std::uint8_t { unauthenticated, forbidden, allowed };
  struct Remembered {
    Answer answer{};
    TimePoint until;
  };

  [[nodiscard]] Task<Result<Answer>> review(std::string token) const;
  [[nodiscard]] std::optional<Answer> recall(const std::string& token);
  void remember(std::string token, Answer answer);

  Client client_;
  std::shared_ptr<Clock> clock_;
  std::mutex mutex_;
  std::map<std::string, Remembered> answers_;
};

}  // namespace keelson::detail
