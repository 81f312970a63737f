#pragma once
#include <keelson/actor.hpp>
#include "actors/controller/dynamic_sources.hpp"
#include "actors/controller/key_share.hpp"
#include "actors/controller/loop_metrics.hpp"
#include "actors/controller/routing.hpp"
#include "actors/rbac/declared_rights.hpp"
#include "actors/reconcile/reconcile_scope.hpp"

#include <boost/asio/cancellation_signal.hpp>

#include <list>

namespace keelson::detail {

/// What a `ControllerBuilder` describes.
struct LoopPlan {
  std::string name;
  Cache cache;
  std::shared_ptr<DeclaredRights> rights;  ///< The manager's.
  ControllerOptions options;
  std::vector<Source> sources;  ///< The primary one, if there is one, is first.
  Reconciler by_key;
  std::function<Task<Result<Next>>(const Ref<Entry>&, Context)> by_entry;

  [[nodiscard]] Informer* primary() const;
  /// Errors: `bad_input`.
  [[nodiscard]] Result<void> check() const;
};

/// A loop's queue and counts. Only its strand changes them. The lock is there so that their state
/// can be reported from elsewhere, which matters most when that strand is stuck.
struct QueueState {
  explicit QueueState(const ControllerOptions& options)
      : queue(options.backoff, options.fair_queue, options.retry_rate) {}

  mutable std::mutex mutex;
  WorkQueue queue;
  ShardSet shards;  ///< Those that a sharded controller works on.
  std::uint64_t reconciles = 0;
  std::uint64_t errors = 0;
  /// The last few keys that failed for good with no object left to wake them.
  std::vector<KeyStatus> abandoned;
};

inline constexpr std::size_t reported_keys = 20;

/// One control loop: the actor that turns changes and wakes into keys, and keys into reconciles.
///
/// Threads: its mailbox, queue and workers share one strand. Lifetime: `run` joins its workers.
class ControlLoop {
 public:
  ControlLoop(LoopPlan plan, std::shared_ptr<Clock> clock);

  /// Throws `std::logic_error` once it has been connected.
  [[nodiscard]] LoopPlan& plan();

  // The manager calls these, in this order.
  /// Takes hold of its watches, before the cache runs.
  void connect(std::shared_ptr<Runtime> runtime, Readers reader);
  /// On a strand of its own: waits for its caches and its replica's turn, and works until `drain`.
  [[nodiscard]] Task<Result<void>> run();
  /// Starts no more reconciles, and has `run` return once the running ones have.
  void drain();
  /// Lets go of the connections and the reconciler, which may hold this loop's own address.
  void disconnect();

  // Any thread may call these at any time.
  void wake(Key key, std::string why) const;
  void set_concurrency(std::size_t limit);
  /// `source` lacks only its informer.
  DynamicWatch add_source(Kind kind, Watch watch, Source source);
  [[nodiscard]] ControllerStatus status() const;
  /// How long its strand has gone without taking a turn that was due.
  [[nodiscard]] Duration stalled_for() const;
  [[nodiscard]] const std::string& name() const { return plan_.name; }

  // Any thread may call these while it is connected.
  [[nodiscard]] bool sharded() const { return sharded_; }
  /// As far as its watches go: never `impaired`.
  [[nodiscard]] Fitness fitness() const;

 private:
  struct Count {
    TimePoint when;
    std::uint64_t reconciles = 0;
  };

  /// A coroutine that is made when it is needed and then kept, so that a reconcile costs no spawn
  /// and no timer of its own.
  struct Worker {
    boost::asio::cancellation_signal signal;
    Gate wake;
    std::optional<TimePoint> deadline;  ///< Set while it runs a key.
    bool overdue = false;
    std::shared_ptr<Term> term;  ///< Likewise, if the keys are shared out.
  };

  Task<Result<void>> wait_to_start();
  [[nodiscard]] Listener listener_for(std::size_t source) const;
  /// Null for a dynamic one that has gone.
  [[nodiscard]] Ref<Source> source_numbered(std::size_t number) const;
  void resync_when_served_or_not(Informer& informer);
  void resync() const;
  void handle(LoopMessage message);
  /// If the keys are shared out, it passes over those outside the shards `among`.
  void route(const Routed& routed, ShardSet among = ShardSet{}.set());
  void add(Key key, Priority priority, const Cause& cause);
  [[nodiscard]] bool has_object(const Key& key) const;
  void remind(TimePoint when);
  void tick();

  // loop_workers.cpp
  /// Starts on ready keys, if there is room.
  void dispatch();
  [[nodiscard]] bool can_start() const;
  void add_worker();
  Task<void> work(Worker* worker);
  /// Null if the next key turned out to be another replica's.
  WorkQueue::Item* take(Worker& worker);
  Task<Result<Next>> attempt(const Worker* worker, const WorkQueue::Item* item);
  void finish(Worker& worker, WorkQueue::Item& item, Result<Next> outcome);
  void abandon(WorkQueue::Item& item);
  void log_failure(const WorkQueue::Item& item, const Error& error) const;
  /// Cancels the reconciles that are past their deadline, and gives the next deadline.
  std::optional<TimePoint> cancel_overdue(TimePoint now);
  /// Cancels the running reconciles that `which` picks, without counting them as timeouts.
  void cancel_if(const std::function<bool(const Worker&)>& which);
  /// Waits for the running reconciles. Cancelling this cancels them, and still waits.
  Task<Result<void>> join_workers();

  // loop_shards.cpp: only if the keys are shared out.
  /// Whether a source's changes in one namespace may wake keys in another.
  [[nodiscard]] bool crosses_namespaces(const Source& source) const;
  /// What `take_on` routes. It comes in parts, since gathering a whole cache takes long.
  [[nodiscard]] std::vector<Query> backlog_of(const Source& source, ShardSet shards) const;
  void reshard();
  /// Starts on shards that the replica has gained, once the caches have caught up.
  Task<Result<void>> take_on(Terms terms);
  void set_aside(const WorkQueue::Item& item);

  LoopPlan plan_;
  std::shared_ptr<Clock> clock_;
  Actor<LoopMessage> actor_;
  std::shared_ptr<DynamicSources> dynamic_ = std::make_shared<DynamicSources>();
  TaskGroup waiting_;
  TaskGroup taking_on_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> connected_ = false;
  std::atomic<bool> draining_ = false;
  std::atomic<std::size_t> limit_ = 0;  // 0 until it is set or the loop is connected.
  std::atomic<TimePoint> next_chores_ = TimePoint::max();

  std::shared_ptr<LoopContext> loop_;
  bool sharded_ = false;
  std::optional<QueueState> queue_state_;
  std::array<Count, 2> counts_;  // At the last two rounds of chores; under the queue's lock.
  std::optional<LoopMetrics> metrics_;
  std::shared_ptr<void> scrape_hook_;

  // Only the strand touches these.
  Executor strand_;
  Ref<Resource> primary_resource_;
  KeyShare share_;
  std::list<Worker> workers_;
  std::vector<Worker*> idle_;
  bool waking_ = false;
  bool aborted_ = false;
  Gate workers_gone_;
  std::unique_ptr<Alarm> alarm_;
  TimePoint alarm_at_ = TimePoint::max();
  TimePoint next_resync_ = TimePoint::max();
  std::array<Cause, 4> own_causes_;
};

}  // namespace keelson::detail
