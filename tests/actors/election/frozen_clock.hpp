#pragma once
#include <keelson/testkit/manual_clock.hpp>

#include <atomic>

namespace keelson::test {

/// Time that passes while no timer fires, as for a process that is frozen or starved.
class FrozenClock final : public Clock {
 public:
  testkit::ManualClock timers;
  std::atomic<Duration> slept{};
  [[nodiscard]] TimePoint now() const override { return timers.now() + slept.load(); }
  [[nodiscard]] WallTime wall_time() const override { return timers.wall_time(); }
  std::unique_ptr<Alarm> make_alarm(Executor strand) override {
    return timers.make_alarm(std::move(strand));
  }
};

}  // namespace keelson::test
