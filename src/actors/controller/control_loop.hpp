#pragma once
#include <keelson/actor.hpp>
#include "actors/controller/routing.hpp"
#include "actors/controller/worker_pool.hpp"

namespace keelson::detail {

/// What a `ControllerBuilder` describes.
struct LoopPlan {
  std::string name;
  Cache cache;
  ControllerOptions options;
  std::vector<Source> sources;  ///< The primary one, if there is one, is first.
  Reconciler by_key;
  std::function<Task<Result<Next>>(const Ref<Entry>&, Context)> by_entry;

  [[nodiscard]] Informer* primary() const;
  /// Errors: `bad_input`.
  [[nodiscard]] Result<void> check() const;
};

/// One control loop: the actor that turns changes and wakes into keys, and keys into reconciles.
class ControlLoop {
 public:
  ControlLoop(LoopPlan plan, std::shared_ptr<Clock> clock);

  /// Throws `std::logic_error` once it has been connected.
  [[nodiscard]] LoopPlan& plan();

  // The manager calls these, in this order.
  /// Subscribes to its sources, before the cache runs.
  void connect(const Services& services, Readers reader);
  /// On a strand of its own: waits for its caches and its replica's turn, and works until `drain`.
  [[nodiscard]] Task<Result<void>> run();
  /// Starts no more reconciles, and has `run` return once the running ones have.
  void drain();
  /// Lets go of the connections and the reconciler, which may hold this loop's own address.
  void disconnect();

  // Any thread may call these at any time.
  void wake(Key key, std::string why) const;
  void set_concurrency(std::size_t limit);
  [[nodiscard]] ControllerStatus status() const;
  /// How long its strand has gone without taking a turn that was due.
  [[nodiscard]] Duration stalled_for() const;
  [[nodiscard]] const std::string& name() const { return plan_.name; }

 private:
  struct Count {
    TimePoint when;
    std::uint64_t reconciles = 0;
  };

  Task<Result<void>> wait_to_start();
  Task<Result<Next>> reconcile(std::shared_ptr<ReconcileScope> run) const;
  Task<Result<Next>> reconcile_after_writes(std::shared_ptr<ReconcileScope> run) const;
  void post_backlog(std::size_t source) const;
  void handle(LoopMessage message);
  /// If the keys are shared out, it passes over those outside the shards `among`.
  void route(const Routed& routed, ShardSet among = ShardSet{}.set());
  void add(Key key, Priority priority, const Cause& cause, bool new_object = false);
  void remind(TimePoint when);
  void tick();

  // Only if the keys are shared out.
  void reshard();
  /// Starts on shards that the replica has gained, once the caches have caught up.
  Task<Result<void>> take_on(Terms terms);
  std::shared_ptr<Term> enter_shard(const WorkQueue::Item& item);
  void set_aside(const WorkQueue::Item& item);

  LoopPlan plan_;
  std::shared_ptr<Clock> clock_;
  Actor<LoopMessage> actor_;
  TaskGroup waiting_;
  TaskGroup taking_on_;
  std::shared_ptr<std::atomic<bool>> listening_ = std::make_shared<std::atomic<bool>>(false);
  std::atomic<bool> connected_ = false;
  std::atomic<bool> draining_ = false;
  std::atomic<std::size_t> limit_ = 0;  // 0 until it is set or the loop is connected.
  std::atomic<TimePoint> next_chores_ = TimePoint::max();

  std::shared_ptr<LoopContext> loop_;
  std::vector<std::shared_ptr<Informer>> watches_read_;
  bool sharded_ = false;
  std::optional<QueueState> queue_state_;
  std::array<Count, 2> counts_;  // At the last two rounds of chores; under the board's lock.
  std::optional<LoopMetrics> metrics_;
  std::shared_ptr<void> scrape_hook_;

  // Only the strand touches these.
  Executor strand_;
  Ref<Resource> primary_resource_;
  KeyShare share_;
  std::optional<WorkerPool> workers_;
  std::unique_ptr<Alarm> alarm_;
  TimePoint alarm_at_ = TimePoint::max();
  TimePoint next_resync_ = TimePoint::max();
  std::array<Cause, 4> own_causes_;
};

}  // namespace keelson::detail
