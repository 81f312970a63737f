#pragma once
#include <keelson/task.hpp>
#include <keelson/time.hpp>

#include <boost/asio/steady_timer.hpp>
#include <boost/intrusive/list.hpp>

#include <atomic>
#include <memory>
#include <mutex>

namespace keelson::wire {

class Watchdog;

/// A time limit on socket I/O that costs the I/O nothing. When it passes, the guarded socket is
/// shut down, which fails whatever waits on it, on any thread and with no strand.
class Deadline : public boost::intrusive::list_base_hook<> {
 public:
  Deadline(std::shared_ptr<Watchdog> watchdog, Duration timeout);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

  /// The descriptor must stay open until `release`, or another's could be shut down in its place.
  void guard(int descriptor);
  /// Whether the socket came through untouched.
  bool release();
  /// Gives the guarded socket `timeout` from now.
  void restart(Duration timeout);

  [[nodiscard]] bool expired() const { return expired_; }
  [[nodiscard]] Duration remaining() const;
  /// `timed_out` in place of whatever failure the shutdown caused.
  [[nodiscard]] Error explain(Error failure) const;

 private:
  friend class Watchdog;
  std::shared_ptr<Watchdog> watchdog_;
  Duration timeout_;
  TimePoint when_;
  int descriptor_ = -1;
  std::atomic<bool> expired_ = false;
};

/// One timer for many deadlines. It is set again only for an earlier one, so a busy pool hardly
/// touches it, and it is not pending while nothing is guarded.
class Watchdog : public std::enable_shared_from_this<Watchdog> {
 public:
  explicit Watchdog(const Executor& executor) : timer_(executor) {}

 private:
  friend class Deadline;
  void ring_by(TimePoint when);
  void ring();

  std::mutex mutex_;
  boost::intrusive::list<Deadline> guarded_;
  boost::asio::steady_timer timer_;
  TimePoint next_ring_ = TimePoint::max();
};

}  // namespace keelson::wire
