#pragma once
#include <keelson/sync.hpp>
#include "net/http/connection.hpp"

#include <deque>
#include <list>
#include <memory>
#include <mutex>

namespace keelson::wire {

/// Connections between requests, and the cap on how many are in use. Any thread may call it.
class Pool {
 public:
  /// The API server closes a connection after 90 idle seconds, and many balancers after 60.
  static constexpr Duration idle_limit = std::chrono::seconds{50};

  /// The right to use one connection.
  using Turn = std::unique_ptr<Pool, void (*)(Pool*)>;

  explicit Pool(std::size_t limit) { set_limit(limit); }
  void set_limit(std::size_t limit);

  /// A turn if one is free, or else null.
  [[nodiscard]] Turn try_turn();
  /// Waits for a turn, in order of arrival. Errors: `timed_out`, `cancelled`.
  [[nodiscard]] Task<Result<Turn>> wait_turn(Duration timeout);

  /// The latest idle connection that was made with `tls` and is still sound, or null.
  [[nodiscard]] std::unique_ptr<Connection> take(const TlsContext& tls, TimePoint now);
  void put(std::unique_ptr<Connection> connection, TlsContext tls, TimePoint now);

 private:
  struct Idle {
    std::unique_ptr<Connection> connection;
    TlsContext tls;
    TimePoint since;
  };
  struct Waiter;

  static void end_turn(Pool* pool);
  void admit_waiters();

  std::mutex mutex_;
  std::size_t limit_ = 1;
  std::size_t in_use_ = 0;
  std::list<Waiter*> waiters_;
  std::deque<Idle> idle_;  // Oldest first.
};

}  // namespace keelson::wire
