#include <keelson/sync.hpp>
#include "net/async/coroutine.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <typeinfo>

namespace keelson {
namespace asio = boost::asio;

Error detail::error_from_exception(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& thrown) {
    const auto* system = dynamic_cast<const boost::system::system_error*>(&thrown);
    if (system != nullptr && system->code() == asio::error::operation_aborted) {
      return cancelled_error();
    }
    return {Errc::failed, std::string{"exception: "} + thrown.what()};
  } catch (...) {
    return {Errc::failed, "an exception of unknown type"};
  }
}

Task<Result<void>> detail::give_way() {
  constexpr int turns = 6;
  Result<void> outcome;
  for (int turn = 0; outcome && turn < turns; ++turn) outcome = co_await yield();
  co_return outcome;
}

Task<void> detail::wait_regardless(Gate gate) {
  // A coroutine bound to an empty slot cannot be reached by the caller's cancellation.
  const Executor executor = co_await asio::this_coro::executor;
  std::ignore = co_await asio::co_spawn(
      executor, gate.wait(),
      asio::bind_cancellation_slot(asio::cancellation_slot{}, asio::use_awaitable));
}

struct TaskGroup::State {
  /// Only its strand touches a child's signal and flag.
  struct Child {
    Executor strand;
    asio::cancellation_signal signal;
    bool running = false;
  };
  using Place = std::list<std::shared_ptr<Child>>::iterator;

  std::mutex mutex;
  std::list<std::shared_ptr<Child>> children;
  std::atomic<bool> cancelled = false;
  std::optional<Error> failure;
  Gate empty;
  std::shared_ptr<State> enclosing;  // Cancelled too when a task fails.

  void cancel() {
    const std::scoped_lock lock{mutex};
    cancelled = true;
    for (const auto& child : children) {
      asio::post(child->strand, [child] {
        if (child->running) child->signal.emit(asio::cancellation_type::terminal);
      });
    }
  }

  void finish(Place place, const Result<void>& outcome) {
    const bool failed = !outcome && !outcome.is(Errc::cancelled);
    {
      const std::scoped_lock lock{mutex};
      if (failed && !failure) failure = outcome.error();
      children.erase(place);
      if (children.empty()) empty.open();
    }
    if (failed) cancel();
    if (failed && enclosing) enclosing->cancel();
  }

  static Task<Result<void>> enter(State* group, Child* child, Task<Result<void>> task) {
    co_await asio::this_coro::throw_if_cancelled(false);
    child->running = true;
    if (group->cancelled) child->signal.emit(asio::cancellation_type::terminal);
    co_return co_await std::move(task);
  }

  static Task<Result<void>> call(std::function<Task<Result<void>>()> task) {
    co_return co_await task();
  }

  /// Cancels the group if it is destroyed with the state still in it.
  struct Unstarted {
    std::shared_ptr<State> state;
    explicit Unstarted(std::shared_ptr<State> held) : state(std::move(held)) {}
    Unstarted(Unstarted&&) noexcept = default;
    Unstarted& operator=(Unstarted&&) = delete;
    ~Unstarted() {
      if (state) state->cancel();
    }
  };

  static Task<Result<void>> join(Unstarted unstarted) {
    const std::shared_ptr<State> state = std::move(unstarted.state);
    const bool throwing = co_await asio::this_coro::throw_if_cancelled();
    co_await asio::this_coro::throw_if_cancelled(false);
    const auto waited = co_await state->empty.wait();
    if (!waited) {
      state->cancel();
      co_await detail::wait_regardless(state->empty);
    }
    co_await asio::this_coro::throw_if_cancelled(throwing);
    const std::scoped_lock lock{state->mutex};
    co_return state->failure ? Result<void>{*state->failure} : waited;
  }
};

TaskGroup::TaskGroup() : state_(std::make_shared<State>()) { state_->empty.open(); }

void TaskGroup::spawn(Executor strand, Task<Result<void>> task) const {
  auto child = std::make_shared<State::Child>();
  // A bare io_context may have many threads, and a cancellation must not race with its task.
  const bool bare = strand.target_type() == typeid(asio::io_context::executor_type);
  child->strand = bare ? new_strand(strand) : std::move(strand);
  State::Place place;
  {
    const std::scoped_lock lock{state_->mutex};
    place = state_->children.insert(state_->children.end(), child);
    state_->empty.close();
  }
  asio::post(child->strand, [state = state_, child, place, task = std::move(task)]() mutable {
    const auto finished = [state, child, place](const std::exception_ptr& thrown,
                                                const Result<void>& outcome) {
      child->running = false;
      state->finish(place, thrown ? Result<void>{detail::error_from_exception(thrown)} : outcome);
    };
    asio::co_spawn(child->strand, State::enter(state.get(), child.get(), std::move(task)),
                   asio::bind_cancellation_slot(child->signal.slot(), finished));
  });
}

void TaskGroup::spawn(Executor strand, std::function<Task<Result<void>>()> task) const {
  spawn(std::move(strand), State::call(std::move(task)));
}

void TaskGroup::cancel() const { state_->cancel(); }

Task<Result<void>> TaskGroup::join() const { return State::join(State::Unstarted{state_}); }

Task<Result<void>> with_tasks(std::function<Task<Result<void>>(TaskGroup)> body) {
  // The body is no member of the group that it is given, or it could not join that.
  const TaskGroup scope;
  const TaskGroup tasks;
  tasks.state_->enclosing = scope.state_;
  const bool throwing = co_await asio::this_coro::throw_if_cancelled();
  co_await asio::this_coro::throw_if_cancelled(false);
  const Executor executor = co_await asio::this_coro::executor;
  Result<void> ran = cancelled_error();
  scope.spawn(executor, [&]() -> Task<Result<void>> { co_return ran = co_await body(tasks); });
  if (auto ended = co_await scope.join(); !ended) ran = std::move(ended);
  if (!ran) tasks.cancel();
  const auto joined = co_await tasks.join();
  co_await asio::this_coro::throw_if_cancelled(throwing);
  co_return ran || (ran.is(Errc::cancelled) && !joined) ? joined : ran;
}

namespace {

/// A group forgives `cancelled`, but a lone task's caller wants its very outcome.
Task<Result<void>> keep_outcome(Task<Result<void>> task, Result<void>* outcome, Gate done) {
  try {
    *outcome = co_await std::move(task);
  } catch (...) {
    *outcome = detail::error_from_exception(std::current_exception());
  }
  done.open();
  co_return Result<void>{};
}

}  // namespace

Task<Result<void>> run_on(Executor strand, Task<Result<void>> task) {
  Result<void> outcome;
  const TaskGroup group;
  group.spawn(std::move(strand), keep_outcome(std::move(task), &outcome, Gate{}));
  std::ignore = co_await group.join();
  co_return outcome;
}

Task<Result<void>> with_timeout(Duration timeout, Task<Result<void>> task,
                                std::shared_ptr<Clock> clock) {
  const bool throwing = co_await asio::this_coro::throw_if_cancelled();
  co_await asio::this_coro::throw_if_cancelled(false);
  Result<void> outcome;
  const Gate done;
  const TaskGroup group;
  group.spawn(co_await asio::this_coro::executor, keep_outcome(std::move(task), &outcome, done));
  const auto waited = co_await done.wait_for(timeout, std::move(clock));
  if (!waited) group.cancel();
  std::ignore = co_await group.join();
  co_await asio::this_coro::throw_if_cancelled(throwing);
  co_return !waited && outcome.is(Errc::cancelled) ? waited : outcome;
}

}  // namespace keelson
