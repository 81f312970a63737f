#include <keelson/sync.hpp>

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

namespace keelson {
namespace asio = boost::asio;

struct Gate::State {
  enum class Outcome : std::uint8_t { opened, cancelled, timed_out };
  using Handler = asio::async_result<asio::use_awaitable_t<>, void(Outcome)>::handler_type;

  /// A suspended coroutine. The handler owns its frames, so it must be resumed to be freed.
  struct Waiter {
    std::uint64_t id;
    Handler handler;
    Executor work;  // Keeps the context running while another thread may still open the gate.
  };

  std::mutex mutex;
  bool open = false;
  std::uint64_t next_id = 0;
  std::vector<Waiter> waiters;

  static void resume(Waiter waiter, Outcome outcome) {
    const Executor executor = waiter.handler.get_executor();
    asio::post(executor, [handler = std::move(waiter.handler), outcome]() mutable {
      std::move(handler)(outcome);
    });
  }

  /// Resumes this waiter early, unless the gate has opened meanwhile.
  void end_wait(std::uint64_t id, Outcome outcome) {
    std::optional<Waiter> ended;
    {
      const std::scoped_lock lock{mutex};
      std::vector<Waiter> others;  // Handlers can be moved, but not assigned.
      for (Waiter& waiter : waiters) {
        if (waiter.id == id) {
          ended.emplace(std::move(waiter));
        } else {
          others.push_back(std::move(waiter));
        }
      }
      waiters.swap(others);
    }
    if (ended) resume(std::move(*ended), outcome);
  }

  /// `state` is a copy, since on another thread the waiter may end before this returns.
  static void enlist(std::shared_ptr<State> state, Handler handler, Alarm* alarm,
                     TimePoint deadline) {
    const std::scoped_lock lock{state->mutex};
    const std::uint64_t id = state->next_id++;
    if (auto slot = handler.get_cancellation_slot(); slot.is_connected()) {
      slot.assign(
          [state, id](asio::cancellation_type) { state->end_wait(id, Outcome::cancelled); });
    }
    if (alarm != nullptr)
      alarm->set(deadline, [state, id] { state->end_wait(id, Outcome::timed_out); });
    Executor work = asio::prefer(handler.get_executor(), asio::execution::outstanding_work.tracked);
    Waiter waiter{id, std::move(handler), std::move(work)};
    if (state->open) return resume(std::move(waiter), Outcome::opened);
    state->waiters.push_back(std::move(waiter));
  }

  static Task<Result<void>> wait(std::shared_ptr<State> state, std::shared_ptr<Clock> clock,
                                 Duration timeout) {
    const auto cancellation = co_await asio::this_coro::cancellation_state;
    if (cancellation.cancelled() != asio::cancellation_type::none) co_return cancelled_error();
    if (const std::scoped_lock lock{state->mutex}; state->open) co_return Result<void>{};

    std::unique_ptr<Alarm> alarm;
    TimePoint deadline;
    if (clock) {
      alarm = clock->make_alarm(co_await asio::this_coro::executor);
      const TimePoint now = clock->now();
      deadline = now + std::min(timeout, TimePoint::max() - now);
    }
    const Outcome outcome =
        co_await asio::async_initiate<const asio::use_awaitable_t<>, void(Outcome)>(
            [&](Handler handler) { enlist(state, std::move(handler), alarm.get(), deadline); },
            asio::use_awaitable);
    if (outcome == Outcome::cancelled) co_return cancelled_error();
    if (outcome == Outcome::timed_out) co_return Error{Errc::timed_out, "timed out"};
    co_return Result<void>{};
  }
};

Gate::Gate() : state_(std::make_shared<State>()) {}

void Gate::open() const {
  std::vector<State::Waiter> woken;
  {
    const std::scoped_lock lock{state_->mutex};
    state_->open = true;
    woken.swap(state_->waiters);
  }
  for (State::Waiter& waiter : woken) State::resume(std::move(waiter), State::Outcome::opened);
}

void Gate::close() const {
  const std::scoped_lock lock{state_->mutex};
  state_->open = false;
}

bool Gate::is_open() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->open;
}

Task<Result<void>> Gate::wait() const { return wait_for({}, nullptr); }

Task<Result<void>> Gate::wait_for(Duration timeout, std::shared_ptr<Clock> clock) const {
  return catch_cancellation(State::wait(state_, std::move(clock), timeout));
}

}  // namespace keelson
