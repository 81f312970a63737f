#include <keelson/clock.hpp>
#include <keelson/detail/steady_now.hpp>
#include <keelson/sync.hpp>
#include "net/async/simulated_thread.hpp"

#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <random>

namespace keelson {
namespace {

class RealAlarm final : public Alarm {
 public:
  explicit RealAlarm(const Executor& strand) : timer_(strand) {}

  void set(TimePoint when, std::function<void()> ring) override {
    // A wait that has already completed cannot be cancelled, so it looks for its setting first.
    setting_ = std::make_shared<std::function<void()>>(std::move(ring));
    timer_.expires_at(when);
    timer_.async_wait([setting = std::weak_ptr{setting_}](boost::system::error_code /*aborted*/) {
      if (const auto current = setting.lock()) (*current)();
    });
  }

  void cancel() override {
    setting_.reset();
    timer_.cancel();
  }

 private:
  boost::asio::steady_timer timer_;
  std::shared_ptr<std::function<void()>> setting_;
};

class RealClock final : public Clock {
 public:
  [[nodiscard]] TimePoint now() const override { return std::chrono::steady_clock::now(); }
  [[nodiscard]] WallTime wall_time() const override {
    return std::chrono::floor<WallTime::duration>(std::chrono::system_clock::now());
  }
  std::unique_ptr<Alarm> make_alarm(Executor strand) override {
    return std::make_unique<RealAlarm>(strand);
  }
};

/// Null but on a `SimulatedThread`.
const std::shared_ptr<Clock>*& stand_in_clock() {
  thread_local const std::shared_ptr<Clock>* clock = nullptr;
  return clock;
}

std::minstd_rand& jitter_source() {
  thread_local std::minstd_rand random{std::random_device{}()};
  return random;
}

}  // namespace

detail::SimulatedThread::SimulatedThread(std::shared_ptr<Clock> clock, std::uint32_t seed)
    : clock_(std::move(clock)) {
  stand_in_clock() = &clock_;
  jitter_source().seed(seed);
}

detail::SimulatedThread::~SimulatedThread() { stand_in_clock() = nullptr; }

bool detail::SimulatedThread::active() { return stand_in_clock() != nullptr; }

TimePoint detail::steady_now() {
  const auto* stand_in = stand_in_clock();
  return stand_in != nullptr ? (*stand_in)->now() : std::chrono::steady_clock::now();
}

std::shared_ptr<Clock> real_clock() {
  if (const auto* stand_in = stand_in_clock()) return *stand_in;
  static const std::shared_ptr<Clock> clock = std::make_shared<RealClock>();
  return clock;
}

Task<Result<void>> sleep_for(Duration delay, std::shared_ptr<Clock> clock) {
  auto waited = co_await Gate{}.wait_for(delay, std::move(clock));
  co_return waited.is(Errc::timed_out) ? Result<void>{} : waited;
}

Duration Backoff::delay(unsigned failures) const {
  Duration wait = first;
  for (unsigned step = 1; step < std::min(failures, 64U) && wait < longest; ++step) wait *= 2;
  return std::min(wait, longest);
}

Duration jittered(Duration delay, double fraction) {
  const double stretch = std::uniform_real_distribution<double>{0, fraction}(jitter_source());
  return delay + std::chrono::duration_cast<Duration>(delay * stretch);
}

}  // namespace keelson
