#pragma once
#include <keelson/task.hpp>
#include <keelson/time.hpp>

#include <functional>
#include <memory>

namespace keelson {

/// A one-shot timer that can be set again. Use it only on the strand it was made for.
class Alarm {
 public:
  Alarm() = default;
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  /// Cancels.
  virtual ~Alarm() = default;

  /// Has `ring` called on the strand once `when` has come, replacing any earlier setting.
  virtual void set(TimePoint when, std::function<void()> ring) = 0;
  /// After this, the current setting never rings, even if it was already due.
  virtual void cancel() = 0;
};

/// The source of time for delays, back-off, reconcile deadlines and leases, so that a test can own
/// it. Network deadlines always use real time. Any thread may call it.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  [[nodiscard]] virtual TimePoint now() const = 0;
  [[nodiscard]] virtual WallTime wall_time() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Alarm> make_alarm(Executor strand) = 0;
};

[[nodiscard]] std::shared_ptr<Clock> real_clock();

/// Waits. Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> sleep_for(Duration delay,
                                           std::shared_ptr<Clock> clock = real_clock());

/// Delays that double with each failure in a row.
struct Backoff {
  Duration first = std::chrono::milliseconds{5};
  Duration longest = std::chrono::seconds{1000};

  /// The delay after this many failures, counting from 1.
  [[nodiscard]] Duration delay(unsigned failures) const;
};

/// `delay` stretched at random by up to `fraction` of itself, so that clients fall out of step.
[[nodiscard]] Duration jittered(Duration delay, double fraction);

}  // namespace keelson
