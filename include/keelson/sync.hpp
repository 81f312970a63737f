#pragma once
#include <keelson/clock.hpp>

#include <cstddef>
#include <functional>
#include <memory>

/// \file
/// Coordination between coroutines. Each class is a cheap shared handle that any thread may use.

namespace keelson {

/// A flag that coroutines can wait for. It starts closed.
class Gate {
 public:
  Gate();
  /// Wakes every waiter, and lets later ones straight through until `close`.
  void open() const;
  void close() const;
  [[nodiscard]] bool is_open() const;

  /// Errors: `cancelled`.
  [[nodiscard]] Task<Result<void>> wait() const;
  /// Errors: `cancelled`, `timed_out`.
  [[nodiscard]] Task<Result<void>> wait_for(Duration timeout,
                                            std::shared_ptr<Clock> clock = real_clock()) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Owns coroutines, so that none is detached: whoever spawns into a group joins it.
class TaskGroup {
 public:
  TaskGroup();

  /// Starts `task` on `strand`, which must be a strand if several threads run it. In a cancelled
  /// group the task starts already cancelled. Pass a coroutine lambda uncalled, to the second
  /// form, which keeps its captures alive.
  void spawn(Executor strand, Task<Result<void>> task) const;
  void spawn(Executor strand, std::function<Task<Result<void>>()> task) const;

  /// Cancels every task, now and later. The first task to fail or throw does this too.
  void cancel() const;

  /// Waits until no task is left, and returns the first error other than `cancelled`. Cancelling
  /// the caller cancels the tasks, still waits for them, and then gives `cancelled`.
  ///
  /// Asio throws from a `co_await` in a coroutine of your own that is cancelled already. The join
  /// then never starts: the tasks are cancelled, but not waited for. `with_tasks` always waits.
  [[nodiscard]] Task<Result<void>> join() const;

 private:
  friend Task<Result<void>> with_tasks(std::function<Task<Result<void>>(TaskGroup)> body);
  struct State;
  std::shared_ptr<State> state_;
};

/// Runs `body` with a new group, and returns only when that has no task left, however `body` ends.
/// So the tasks may borrow the caller's variables, though not `body`'s own. If `body` fails, throws
/// or is cancelled, they are cancelled; if one of them fails, so is `body`. It may join the group.
///
/// Errors: the first of theirs or `body`'s; `cancelled`.
[[nodiscard]] Task<Result<void>> with_tasks(std::function<Task<Result<void>>(TaskGroup)> body);

/// Runs `task` on `strand` and waits for it, passing cancellation on.
[[nodiscard]] Task<Result<void>> run_on(Executor strand, Task<Result<void>> task);

/// Runs `task`, cancelling it and giving `timed_out` if it outlasts `timeout`.
[[nodiscard]] Task<Result<void>> with_timeout(Duration timeout, Task<Result<void>> task,
                                              std::shared_ptr<Clock> clock = real_clock());

/// A token bucket: `burst` calls at once, then `per_second`.
class RateLimiter {
 public:
  RateLimiter(double per_second, std::size_t burst, std::shared_ptr<Clock> clock = real_clock());
  /// Waits for a token, in order of arrival. Errors: `cancelled`.
  [[nodiscard]] Task<Result<void>> acquire() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace keelson
