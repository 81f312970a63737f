#include <keelson/sync.hpp>
#include <keelson/wait.hpp>
#include "actors/wait/follower.hpp"
#include "actors/wait/survey.hpp"
#include "model/status/rules.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <iterator>
#include <map>

namespace keelson {
namespace judging {
namespace {

TrackerOptions tracker_options_for(const Client& client, const WaitOptions& options) {
  TrackerOptions tracking = tracker_options(client, options.rules, options.ns);
  tracking.goal = options.goal;
  tracking.failure_grace = options.failure_grace;
  tracking.scheduling_grace = options.scheduling_grace;
  if (options.goal == WaitGoal::current) tracking.conditions = options.conditions;
  return tracking;
}

WaitResult conclude(StatusReport report, WaitGoal goal) {
  WaitOutcome outcome = WaitOutcome::timed_out;
  if (report.status == status_at(goal)) outcome = WaitOutcome::reached;
  if (report.status == ObjectStatus::failed) outcome = WaitOutcome::failed;
  return {.outcome = outcome, .report = std::move(report)};
}

/// One wait. Everything here runs on one strand.
class Waiter {
 public:
  Waiter(Client client, const std::vector<StatusTarget>& targets, WaitOptions options)
      : client_(std::move(client)),
        options_(std::move(options)),
        tracker_(targets, tracker_options_for(client_, options_)) {
    tracker_.fit_watch_budget();
  }

  /// The first task to fail cancels the others, and so does the end of `supervise`.
  Task<Result<void>> run(TimePoint started) {
    strand_ = co_await boost::asio::this_coro::executor;
    for (const Kind& kind : tracker_.unserved_kinds()) tasks_.spawn(strand_, discover(kind));
    tasks_.spawn(strand_, supervise(started));
    co_return co_await tasks_.join();
  }

  [[nodiscard]] StatusReport take_report() { return std::move(report_); }

 private:
  Task<Result<void>> discover(Kind kind) {
    const Backoff backoff{std::chrono::milliseconds{250}, std::chrono::seconds{2}};
    for (unsigned misses = 1;; ++misses) {
      const auto answer = co_await client_.resolve(kind);
      connected_ = connected_ || answer || proves_contact(answer.error());
      if (!connected_ || answer.is(Errc::cancelled) || answer.is(Errc::bad_input)) {
        co_return answer.error();
      }
      const auto served = tracker_.serve(kind, answer);
      news_.open();
      if (!served || answer) co_return served;
      if (auto slept = co_await sleep_for(backoff.delay(misses)); !slept) co_return slept;
    }
  }

  Task<Result<void>> supervise(TimePoint started) {
    const auto clock = real_clock();
    while (true) {
      news_.close();
      const TimePoint round_started = clock->now();
      const WallTime now = clock->wall_time();
      report_ = tracker_.report(now);
      if (options_.on_progress) options_.on_progress(report_);
      if (report_.status == status_at(options_.goal)) break;
      if (!options_.keep_going && tracker_.has_lasting_failure(now)) break;
      const Duration left = options_.timeout - (clock->now() - started);
      if (left <= Duration{}) {
        if (connected_) break;
        co_return Error{Errc::unreachable,
                        "the cluster did not answer within " + format_duration(options_.timeout)};
      }
      start_followers();
      // With thousands of busy targets, news is left to gather so that judging is a small share.
      const Duration rest = std::min(4 * (clock->now() - round_started), left);
      if (auto rested = co_await sleep_for(rest); !rested) co_return rested;
      // Grace periods and the age of Pods move on without news.
      const auto woken =
          co_await news_.wait_for(std::min<Duration>(left - rest, std::chrono::seconds{1}));
      if (woken.is(Errc::cancelled)) co_return woken;
    }
    tasks_.cancel();
    co_return Result<void>{};
  }

  void start_followers() {
    for (auto& [scope, interest] : tracker_.scopes()) {
      const auto [place, fresh] =
          followers_.try_emplace(scope, client_, &tracker_, news_, scope, std::move(interest));
      if (fresh) tasks_.spawn(strand_, place->second.run(options_.interval));
    }
  }

  Client client_;
  WaitOptions options_;
  Tracker tracker_;
  Executor strand_;
  TaskGroup tasks_;
  Gate news_;
  std::map<Scope, Follower> followers_;
  StatusReport report_;
  bool connected_ = false;
};

Task<Result<WaitResult>> look_once(Client client, std::vector<StatusTarget> targets,
                                   WaitOptions options) {
  auto report = co_await survey(client, std::move(targets), tracker_options_for(client, options));
  if (!report) co_return report.error();
  if (report->problem) co_return *report->problem;
  if (options.on_progress) options.on_progress(*report);
  co_return conclude(std::move(*report), options.goal);
}

/// To a watch, an object that ceases to match looks deleted. Where that would mislead, the objects
/// that match at the start are followed by name, as kubectl follows them.
Task<std::vector<StatusTarget>> pin_selections(Client client, std::vector<StatusTarget> targets,
                                               WaitOptions options) {
  const std::string ns = tracker_options_for(client, options).default_ns;
  std::vector<StatusTarget> pinned;
  for (StatusTarget& target : targets) {
    std::vector<StatusTarget> named;
    if (target.selector &&
        (options.goal == WaitGoal::deleted || !target.selector->fields.empty())) {
      named = co_await name_matches(client, target, ns, options.timeout);
    }
    if (named.empty()) pinned.push_back(std::move(target));
    std::ranges::move(named, std::back_inserter(pinned));
  }
  co_return pinned;
}

Task<Result<WaitResult>> keep_looking(Client client, std::vector<StatusTarget> targets,
                                      WaitOptions options) {
  if (options.interval <= Duration{}) {
    co_return Error{Errc::bad_input, "the polling interval must be more than zero"};
  }
  const WaitGoal goal = options.goal;
  const TimePoint started = real_clock()->now();
  targets = co_await pin_selections(client, std::move(targets), options);
  Waiter waiter{std::move(client), targets, std::move(options)};
  const Executor strand = new_strand(co_await boost::asio::this_coro::executor);
  if (auto ran = co_await run_on(strand, waiter.run(started)); !ran) co_return ran.error();
  co_return conclude(waiter.take_report(), goal);
}

}  // namespace
}  // namespace judging

Task<Result<WaitResult>> wait_for_status(Client client, std::vector<StatusTarget> targets,
                                         WaitOptions options) {
  const auto look = options.timeout > Duration{} ? judging::keep_looking : judging::look_once;
  return catch_cancellation(look(std::move(client), std::move(targets), std::move(options)));
}

}  // namespace keelson
