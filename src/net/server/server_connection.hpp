#pragma once
#include <keelson/http_server.hpp>
#include <keelson/sync.hpp>
#include "net/http/connection.hpp"
#include "net/server/connection_limiter.hpp"
#include "net/server/serving_certificate.hpp"

#include <atomic>
#include <memory>
#include <mutex>

namespace keelson::wire {

/// Counts things in progress, with a gate that is open while there are fewer than `limit`.
class Occupancy {
 public:
  using Place = std::unique_ptr<Occupancy, void (*)(Occupancy*)>;

  explicit Occupancy(std::size_t limit) : limit_(std::max<std::size_t>(limit, 1)) { room_.open(); }
  [[nodiscard]] const Gate& room() const { return room_; }

  [[nodiscard]] Place enter() {
    const std::scoped_lock lock{mutex_};
    if (++count_ == limit_) room_.close();
    return {this, leave};
  }

 private:
  static void leave(Occupancy* self) {
    const std::scoped_lock lock{self->mutex_};
    if (self->count_-- == self->limit_) self->room_.open();
  }

  std::mutex mutex_;
  std::size_t limit_;
  std::size_t count_ = 0;
  Gate room_;
};

/// What a server's connections share.
struct Service {
  Service(const Executor& executor, HttpServerOptions settings)
      : options(std::move(settings)),
        watchdog(std::make_shared<Watchdog>(executor)),
        connections(options.max_connections),
        limiter(options.crowded_timeout,
                std::max(options.max_held_body_bytes, options.max_body_bytes)) {}

  HttpServerOptions options;
  HttpHandler handler;
  std::unique_ptr<ServingCertificate> certificate;  ///< Null for plain HTTP.
  std::shared_ptr<Watchdog> watchdog;
  Occupancy connections;
  Occupancy requests{1};
  ConnectionLimiter limiter;
  std::atomic<bool> newcomer_waits = false;  ///< No connection is kept alive meanwhile.
  std::atomic<bool> stopping = false;
};

/// Answers requests until the client leaves or errs. It must run on a strand, and never fails.
[[nodiscard]] Task<Result<void>> serve_connection(std::shared_ptr<Service> service, Socket socket);

/// The status line and headers. With no `length`, the caller supplies the framing.
[[nodiscard]] Result<std::string> response_head(const ServerResponse& response,
                                                std::optional<std::size_t> length,
                                                std::string_view own_lines);

}  // namespace keelson::wire
