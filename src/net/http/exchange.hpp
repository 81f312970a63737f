#pragma once
#include <keelson/http.hpp>
#include "net/http/connection.hpp"
#include "net/http/deadline.hpp"
#include "net/http/gzip.hpp"
#include "net/http/message.hpp"
#include "net/http/parser.hpp"
#include "net/http/pool.hpp"

#include <memory>
#include <string>

namespace keelson::wire {

/// One request and its response, under one deadline. A connection whose response is read to the
/// end goes back to the pool; any other is closed.
class Exchange final : public HttpStream {
 public:
  Exchange(std::shared_ptr<Pool> pool, std::shared_ptr<Watchdog> watchdog, Duration timeout)
      : pool_(std::move(pool)), deadline_(std::move(watchdog), timeout) {}

  [[nodiscard]] const Deadline& deadline() const { return deadline_; }
  void restart_deadline(Duration timeout) { deadline_.restart(timeout); }

  /// Writes the request and reads the response's head. It may be called again.
  [[nodiscard]] Task<Result<void>> start(std::unique_ptr<Connection> connection, TlsContext tls,
                                         const RequestBytes* request, Method method);
  /// How far a `start` that failed had come.
  [[nodiscard]] bool sent_anything() const { return sent_anything_; }
  [[nodiscard]] bool heard_anything() const { return heard_anything_; }
  /// Closes the connection.
  void abandon();

  [[nodiscard]] const HttpResponse& head() const override { return response_; }
  [[nodiscard]] Task<Result<std::string_view>> read() override;
  /// The response with its whole body. Errors: as `read`, and `malformed` beyond `max_bytes`.
  [[nodiscard]] Task<Result<HttpResponse>> read_all(std::size_t max_bytes);

 private:
  Result<bool> parse_head(Method method);
  Result<void> decode_buffered();
  Result<void> after_fill(const Result<void>& filled);
  Task<Result<std::string_view>> read_piece();
  Error fail(Error failure);

  std::shared_ptr<Pool> pool_;
  TlsContext tls_;
  std::unique_ptr<Connection> connection_;  // Null once the body has all arrived, or has failed.
  Deadline deadline_;                       // After the connection, so that it lets go first.
  std::unique_ptr<MessageParser> parser_;
  std::unique_ptr<Inflater> inflater_;
  HttpResponse response_;
  std::string body_;
  std::optional<Error> failure_;
  bool sent_anything_ = false;
  bool heard_anything_ = false;
};

}  // namespace keelson::wire
