#include "net/http/pool.hpp"

#include <algorithm>

namespace keelson::wire {

/// A place in the queue. However its coroutine ends, the place or an unclaimed turn is given up.
struct Pool::Waiter {
  explicit Waiter(Pool& owner) : pool(owner) {
    const std::scoped_lock lock{pool.mutex_};
    place = pool.waiters_.insert(pool.waiters_.end(), this);
    pool.admit_waiters();
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    const std::scoped_lock lock{pool.mutex_};
    if (!admitted) {
      pool.waiters_.erase(place);
    } else if (!claimed) {
      --pool.in_use_;
      pool.admit_waiters();
    }
  }

  Pool& pool;
  std::list<Waiter*>::iterator place;
  Gate gate;
  bool admitted = false;
  bool claimed = false;
};

void Pool::admit_waiters() {
  while (!waiters_.empty() && in_use_ < limit_) {
    Waiter* next = waiters_.front();
    waiters_.pop_front();
    ++in_use_;
    next->admitted = true;
    next->gate.open();
  }
}

void Pool::set_limit(std::size_t limit) {
  const std::scoped_lock lock{mutex_};
  limit_ = std::max<std::size_t>(limit, 1);
  admit_waiters();
}

void Pool::end_turn(Pool* pool) {
  const std::scoped_lock lock{pool->mutex_};
  --pool->in_use_;
  pool->admit_waiters();
}

Pool::Turn Pool::try_turn() {
  const std::scoped_lock lock{mutex_};
  if (in_use_ >= limit_) return {nullptr, end_turn};
  ++in_use_;
  return {this, end_turn};
}

Task<Result<Pool::Turn>> Pool::wait_turn(Duration timeout) {
  Waiter waiter{*this};
  const auto waited = co_await waiter.gate.wait_for(timeout);
  if (waited.is(Errc::cancelled)) co_return waited.error();
  if (!waited) co_return waited.error().during("waiting for a free connection");
  waiter.claimed = true;
  co_return Turn{this, end_turn};
}

std::unique_ptr<Connection> Pool::take(const TlsContext& tls, TimePoint now) {
  for (;;) {
    Idle latest;
    {
      const std::scoped_lock lock{mutex_};
      if (idle_.empty()) return nullptr;
      latest = std::move(idle_.back());
      idle_.pop_back();
    }
    if (latest.tls == tls && now - latest.since < idle_limit && latest.connection->is_quiet()) {
      return std::move(latest.connection);
    }
  }
}

void Pool::put(std::unique_ptr<Connection> connection, TlsContext tls, TimePoint now) {
  const std::scoped_lock lock{mutex_};
  idle_.push_back({std::move(connection), std::move(tls), now});
  while (idle_.size() > limit_ || now - idle_.front().since >= idle_limit) idle_.pop_front();
}

}  // namespace keelson::wire
