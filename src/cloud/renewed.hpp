#pragma once
#include <keelson/sync.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace keelson::cloud {

template <class T>
struct Expiring {
  T value;
  WallTime good_until = WallTime::max();
};

/// A value that is fetched when first wanted and again once it has expired. Callers that arrive
/// during a fetch share its outcome; a failure is not remembered. Any thread may use it.
template <class T>
class Renewed {
 public:
  using Fetch = std::function<Task<Result<Expiring<T>>>()>;

  Renewed(Fetch fetch, std::shared_ptr<Clock> clock)
      : fetch_(std::move(fetch)), clock_(std::move(clock)) {}

  [[nodiscard]] Task<Result<T>> get() {
    while (true) {
      const auto [flight, ours] = join();
      if (ours) co_return co_await fly(flight);
      if (auto landed = co_await flight->landed.wait(); !landed) co_return landed.error();
      // If it was the fetcher who was cancelled, one of those who waited takes over.
      if (!flight->outcome.is(Errc::cancelled)) co_return flight->outcome;
    }
  }

  /// Has the next `get` fetch afresh, unless the value is no longer `refused`.
  void forget(const T& refused) {
    const std::scoped_lock lock{mutex_};
    if (latest_ && latest_->landed.is_open() && latest_->outcome && *latest_->outcome == refused) {
      latest_.reset();
    }
  }

 private:
  /// One fetch. Only the fetcher touches the rest until `landed` opens, and nobody changes it
  /// after.
  struct Flight {
    Gate landed;
    Result<T> outcome = cancelled_error();
    WallTime good_until = WallTime::min();
  };

  /// The fetch to rely on, and whether the caller must make it.
  std::pair<std::shared_ptr<Flight>, bool> join() {
    const std::scoped_lock lock{mutex_};
    const bool stale =
        !latest_ || (latest_->landed.is_open() && latest_->good_until <= clock_->wall_time());
    if (stale) latest_ = std::make_shared<Flight>();
    return {latest_, stale};
  }

  Task<Result<T>> fly(std::shared_ptr<Flight> flight) {
    const std::unique_ptr<const Gate, void (*)(const Gate*)> opener{
        &flight->landed, [](const Gate* gate) { gate->open(); }};
    auto fetched = co_await fetch_();
    if (fetched) flight->good_until = fetched->good_until;
    flight->outcome = fetched ? Result<T>{std::move(fetched->value)} : Result<T>{fetched.error()};
    co_return flight->outcome;
  }

  Fetch fetch_;
  std::shared_ptr<Clock> clock_;
  std::mutex mutex_;
  std::shared_ptr<Flight> latest_;
};

}  // namespace keelson::cloud
