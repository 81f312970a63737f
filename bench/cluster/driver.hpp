#pragma once
#include <keelson/client.hpp>
#include <keelson/testkit/runner.hpp>

#include <set>

#include "bench/common/failure.hpp"
#include "bench/common/schedule.hpp"

namespace keelson::bench {

/// Puts load on an API server, and takes away all that it made there: at the latest when it is
/// destroyed, so also after a failure or a signal. Its calls block, and throw.
class Driver {
 public:
  /// Throws if the server cannot be reached.
  explicit Driver(const ClusterConfig& cluster);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  [[nodiscard]] const testkit::Runner& runner() const { return runner_; }
  [[nodiscard]] const Client& client() const { return client_; }
  /// "keelson-bench-" and a random suffix, for the names of what it makes.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Call this before making an object of the kind, and give the object the labels it returns.
  /// Throws if such objects could not be removed again.
  [[nodiscard]] Labels claim(const Kind& kind, const std::string& ns = {});
  /// Selects the objects that have those labels.
  [[nodiscard]] std::string selector() const;
  void clean_up();

  template <class T>
  T call(Task<Result<T>> task) const {
    return or_throw(runner_.run(std::move(task)));
  }

  using Job = std::function<Task<Result<void>>(std::uint64_t number)>;
  /// Runs `job` for each number of the schedule once it is due, many at a time. After an error or a
  /// signal no more start, but those under way finish, so that none lands after the clean-up. If
  /// `doing` is empty, no progress is shown.
  void each(std::string_view doing, const Schedule& schedule, const Job& job) const;

 private:
  testkit::Runner runner_;
  Client client_;
  std::string name_;
  std::set<std::pair<Kind, std::string>> claimed_;
};

/// A call's outcome without its reply.
template <class T>
Task<Result<void>> outcome_of(Task<Result<T>> call) {
  const auto reply = co_await std::move(call);
  if (!reply) co_return reply.error();
  co_return Result<void>{};
}

}  // namespace keelson::bench
