#pragma once
#include <keelson/sync.hpp>
#include <keelson/testkit/eventually.hpp>

#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <type_traits>

namespace keelson::testkit {

/// A task that runs while the test goes on. Destroying this cancels it and waits for it, so declare
/// it after everything the task uses.
class [[nodiscard]] Background {
 public:
  Background(Background&&) = default;
  Background& operator=(Background&& other) noexcept;
  ~Background();

  void cancel() const;
  [[nodiscard]] bool done() const;
  /// Waits for the task and returns what it did; an exception becomes `failed`. Once `limit` has
  /// passed, it cancels the task and throws.
  Result<void> join(Duration limit = patience) const;
  /// Cancels and joins. A task that ends with `cancelled` has stopped well.
  Result<void> stop() const;

 private:
  friend class Runner;
  Background(TaskGroup group, std::shared_future<Result<void>> outcome);
  void abandon() const noexcept;

  TaskGroup group_;
  std::shared_future<Result<void>> outcome_;
};

/// Threads that run coroutines for a plain blocking test. Declare it first: whatever was made on
/// its executor must be destroyed before it.
///
///     Runner runner;
///     Manager manager{runner.executor(), cluster.config()};
///     const Background running = runner.start(manager.run());
///     const auto pod = runner.run(client.get<Pod>({"default", "web"}));
class Runner {
 public:
  explicit Runner(std::size_t threads = 1);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  [[nodiscard]] Executor executor() const;

  /// Starts `task` on a strand of its own. Pass a coroutine lambda uncalled, to the second form.
  Background start(Task<Result<void>> task) const;
  Background start(std::function<Task<Result<void>>()> task) const;

  /// Runs `task` on a strand of its own, and returns its value or throws its exception. Once
  /// `limit` has passed, it cancels the task and throws.
  template <class T>
  T run(Task<T> task, Duration limit = patience) const {
    std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> value;
    std::exception_ptr thrown;
    const Background running = start([&]() -> Task<Result<void>> {
      try {
        if constexpr (std::is_void_v<T>) {
          co_await std::move(task);
        } else {
          value.emplace(co_await std::move(task));
        }
      } catch (...) {
        thrown = std::current_exception();
      }
      co_return Result<void>{};
    });
    running.join(limit).value();
    if (thrown) std::rethrow_exception(thrown);
    if constexpr (!std::is_void_v<T>) return std::move(value).value();
  }

  /// The same for a coroutine lambda.
  template <std::invocable Coroutine>
  auto run(Coroutine coroutine, Duration limit = patience) const {
    return run(coroutine(), limit);
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::testkit
