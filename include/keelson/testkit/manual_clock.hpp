#pragma once
#include <keelson/clock.hpp>

#include <cstddef>
#include <memory>
#include <optional>

namespace keelson::testkit {

/// A clock that moves only when told to. Any thread may call it.
///
/// Code under test sets its alarms on other threads, so wait for one before moving the clock:
///
///     REQUIRE(eventually([&] { return clock->next_alarm() == 5s; }));
///     clock->advance(5s);
class ManualClock final : public Clock {
 public:
  /// Starts at the real wall time, cut to whole seconds.
  ManualClock();
  explicit ManualClock(WallTime start);

  /// Moves on, and posts each alarm that has come due to its strand, earliest first.
  void advance(Duration step);

  /// How many alarms are set and not yet due.
  [[nodiscard]] std::size_t pending_alarms() const;
  /// How far off the earliest of them is.
  [[nodiscard]] std::optional<Duration> next_alarm() const;

  [[nodiscard]] TimePoint now() const override;
  [[nodiscard]] WallTime wall_time() const override;
  [[nodiscard]] std::unique_ptr<Alarm> make_alarm(Executor strand) override;

 private:
  struct State;
  class ManualAlarm;
  std::shared_ptr<State> state_;
};

}  // namespace keelson::testkit
