#include <keelson/sync.hpp>

#include <algorithm>
#include <mutex>

namespace keelson {

struct RateLimiter::State {
  std::shared_ptr<Clock> clock;
  Duration interval{};
  Duration allowance{};  // How far `booked` may run ahead of the clock.
  std::mutex mutex;
  TimePoint booked;  // When the tokens handed out so far will all have been earned.

  static Task<Result<void>> acquire(std::shared_ptr<State> state) {
    Duration wait{};
    {
      const std::scoped_lock lock{state->mutex};
      const TimePoint now = state->clock->now();
      state->booked = std::max(state->booked, now) + state->interval;
      wait = state->booked - now - state->allowance;
    }
    if (wait <= Duration::zero()) co_return Result<void>{};
    auto slept = co_await sleep_for(wait, state->clock);
    if (!slept) {
      const std::scoped_lock lock{state->mutex};
      state->booked -= state->interval;
    }
    co_return slept;
  }
};

RateLimiter::RateLimiter(double per_second, std::size_t burst, std::shared_ptr<Clock> clock)
    : state_(std::make_shared<State>()) {
  const std::chrono::duration<double> interval{per_second > 0 ? 1 / per_second : 0};
  state_->clock = std::move(clock);
  state_->interval = std::chrono::duration_cast<Duration>(interval);
  state_->allowance =
      state_->interval * static_cast<Duration::rep>(std::max<std::size_t>(burst, 1));
}

Task<Result<void>> RateLimiter::acquire() const { return State::acquire(state_); }

}  // namespace keelson
