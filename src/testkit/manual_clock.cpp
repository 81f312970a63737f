#include <keelson/testkit/manual_clock.hpp>

#include <boost/asio/post.hpp>

#include <map>
#include <mutex>

namespace keelson::testkit {

struct ManualClock::State {
  struct Setting {
    Executor strand;
    std::weak_ptr<std::function<void()>> ring;  ///< Expires when the alarm is cancelled or reset.
  };

  void ring_due_alarms() {
    while (!settings.empty() && settings.begin()->first <= now) {
      const Setting& due = settings.begin()->second;
      boost::asio::post(due.strand, [ring = due.ring] {
        if (const auto current = ring.lock()) (*current)();
      });
      settings.erase(settings.begin());
    }
  }

  // Far from zero, so that subtracting a duration from the first `now` is ordinary.
  static constexpr TimePoint origin{std::chrono::hours{24}};

  std::mutex mutex;
  WallTime wall_origin;
  TimePoint now = origin;
  std::multimap<TimePoint, Setting> settings;
};

class ManualClock::ManualAlarm final : public Alarm {
 public:
  ManualAlarm(std::shared_ptr<State> clock, Executor strand)
      : clock_(std::move(clock)), strand_(std::move(strand)) {}
  ManualAlarm(const ManualAlarm&) = delete;
  ManualAlarm& operator=(const ManualAlarm&) = delete;
  ~ManualAlarm() override { cancel(); }

  void set(TimePoint when, std::function<void()> ring) override {
    cancel();
    when_ = when;
    ring_ = std::make_shared<std::function<void()>>(std::move(ring));
    const std::scoped_lock lock{clock_->mutex};
    clock_->settings.emplace(when, State::Setting{strand_, ring_});
    clock_->ring_due_alarms();
  }

  void cancel() override {
    const auto cancelled = std::move(ring_);  // Its captures die outside the lock.
    const std::scoped_lock lock{clock_->mutex};
    for (auto [at, end] = clock_->settings.equal_range(when_); at != end; ++at) {
      if (at->second.ring.lock() != cancelled) continue;
      clock_->settings.erase(at);
      return;
    }
  }

 private:
  std::shared_ptr<State> clock_;
  Executor strand_;
  TimePoint when_;
  std::shared_ptr<std::function<void()>> ring_;
};

ManualClock::ManualClock()
    : ManualClock(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now())) {}

ManualClock::ManualClock(WallTime start) : state_(std::make_shared<State>()) {
  state_->wall_origin = start;
}

void ManualClock::advance(Duration step) {
  const std::scoped_lock lock{state_->mutex};
  state_->now += step;
  state_->ring_due_alarms();
}

std::size_t ManualClock::pending_alarms() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->settings.size();
}

std::optional<Duration> ManualClock::next_alarm() const {
  const std::scoped_lock lock{state_->mutex};
  if (state_->settings.empty()) return std::nullopt;
  return state_->settings.begin()->first - state_->now;
}

TimePoint ManualClock::now() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->now;
}

WallTime ManualClock::wall_time() const {
  return state_->wall_origin + std::chrono::floor<WallTime::duration>(now() - State::origin);
}

std::unique_ptr<Alarm> ManualClock::make_alarm(Executor strand) {
  return std::make_unique<ManualAlarm>(state_, std::move(strand));
}

}  // namespace keelson::testkit
