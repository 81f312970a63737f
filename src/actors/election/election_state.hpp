#pragma once
#include <keelson/manager.hpp>
#include <keelson/sync.hpp>
#include "actors/cache/informer.hpp"
#include "actors/election/shard_plan.hpp"

#include <atomic>
#include <memory>
#include <mutex>

/// \file
/// What the election tells the rest of the process. Any thread may call all of it.

namespace keelson::detail {

/// Until when this process is sure that it holds a Lease.
class LeaseHold {
 public:
  explicit LeaseHold(std::shared_ptr<Clock> clock) : clock_(std::move(clock)) {}
  void extend_to(TimePoint until);
  void end() { until_ = TimePoint::min(); }
  [[nodiscard]] TimePoint until() const { return until_; }
  [[nodiscard]] bool holds() const { return clock_->now() < until_.load(); }
  /// What earlier holders wrote is in every read that starts after this.
  [[nodiscard]] Moment began() const { return began_; }
  /// Errors: `not_leader`.
  [[nodiscard]] Result<void> admit() const;

 private:
  std::shared_ptr<Clock> clock_;
  std::atomic<TimePoint> until_ = TimePoint::min();
  std::atomic<Moment> began_ = Moment{};
};

/// One unbroken spell of holding one shard. Once it has lapsed or ended it stays so, and a shard
/// that is taken again gets a new one: so a reconcile can never write on what it read in another.
class Term {
 public:
  /// `on_drained` is opened when it has been closed and its last reconcile has ended.
  Term(std::size_t shard, std::shared_ptr<Clock> clock, TimePoint until, Gate on_drained);

  [[nodiscard]] std::size_t shard() const { return shard_; }
  [[nodiscard]] Moment began() const { return hold_.began(); }
  [[nodiscard]] TimePoint until() const { return hold_.until(); }
  [[nodiscard]] ShardPhase phase() const;

  /// Whether a reconcile may start. If so it counts as running until `leave`.
  [[nodiscard]] bool enter();
  void leave();
  /// Whether a write may start. Errors: `not_leader`.
  [[nodiscard]] Result<void> admit() const;
  /// Whether its running reconciles are to be cancelled.
  [[nodiscard]] bool cancelled() const { return cancelled_; }

  void extend_to(TimePoint until);
  /// No more reconciles start.
  void close();
  /// The running ones are to be cancelled.
  void cancel() { cancelled_ = true; }
  /// Both of those, and no more writes start.
  void end();

 private:
  std::size_t shard_;
  Gate on_drained_;
  mutable std::mutex mutex_;
  LeaseHold hold_;
  std::size_t running_ = 0;
  bool closed_ = false;
  std::atomic<bool> cancelled_ = false;
};

/// Indexed by shard. Null where the shard is not held.
using Terms = std::vector<std::shared_ptr<Term>>;

/// When each of the `shards` began, as a cache is told it.
[[nodiscard]] ShardMoments beginnings_of(const Terms& terms, std::size_t shards);

/// All that a replica has won in its election.
class ElectionState {
 public:
  ElectionState(Sharding shared_out, const std::shared_ptr<Clock>& clock)
      : sharding(shared_out),
        leader(clock),
        member(clock),
        status_{.count = shared_out.count, .by_namespace = shared_out.by == ShardBy::ns} {}

  Sharding sharding;
  LeaseHold leader;
  /// While its number of shards is known to be in force.
  LeaseHold member;
  Gate elected;  ///< Open while it leads.
  Gate tried;    ///< Opens after its first try for the leader's Lease.

  /// Waits until it leads and these have caught up since. The leader's work has then begun, and
  /// only the manager's end can end it. Errors: `cancelled`.
  [[nodiscard]] Task<Result<void>> wait_to_lead(Informers informers);
  /// Stops leading, unless that work has begun.
  [[nodiscard]] bool step_down();

  [[nodiscard]] bool sharded() const { return status_.count > 1; }
  [[nodiscard]] Terms terms() const;
  [[nodiscard]] ShardStatus status() const;
  /// Before the election runs: `listener` is to be called whenever a term begins, closes or ends.
  void subscribe(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

  void publish(Terms terms);
  void set_replicas(std::size_t replicas);
  void set_problem(std::string problem);

 private:
  mutable std::mutex mutex_;
  bool work_begun_ = false;
  Terms terms_;
  ShardStatus status_;
  std::vector<std::function<void()>> listeners_;
};

}  // namespace keelson::detail
