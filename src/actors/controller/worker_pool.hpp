#pragma once
#include <keelson/sync.hpp>
#include "actors/controller/key_share.hpp"
#include "actors/controller/loop_metrics.hpp"
#include "actors/reconcile/reconcile_scope.hpp"

#include <boost/asio/cancellation_signal.hpp>

#include <atomic>
#include <list>
#include <mutex>

namespace keelson::detail {

/// A controller's queue and counts. Only its strand changes them. The lock is there so that their
/// state can be reported from elsewhere, which matters most when that strand is stuck.
struct QueueState {
  explicit QueueState(const ControllerOptions& options)
      : queue(options.backoff, options.fair_queue) {}

  mutable std::mutex mutex;
  WorkQueue queue;
  ShardSet shards;  ///< Those that a sharded controller works on.
  std::uint64_t reconciles = 0;
  std::uint64_t errors = 0;
};

/// Runs ready keys on one strand, never more at once than the limit. Workers are coroutines that
/// are made as needed and then kept, so that a reconcile costs no spawn and no timer of its own.
class WorkerPool {
 public:
  struct Setup {
    Executor strand;
    std::shared_ptr<LoopContext> loop;
    QueueState* queue_state = nullptr;
    const LoopMetrics* metrics = nullptr;
    /// These two are set from other threads, and take effect without waiting for the mailbox.
    const std::atomic<std::size_t>* limit = nullptr;
    const std::atomic<bool>* draining = nullptr;
    std::function<Task<Result<Next>>(std::shared_ptr<ReconcileScope>)> reconcile;
    /// Asks for `cancel_overdue` and the queue's delays to be looked at by this time.
    std::function<void(TimePoint)> remind;
    /// If the keys are shared out: enters the term of this one's shard. Null drops the key.
    std::function<std::shared_ptr<Term>(const WorkQueue::Item&)> enter_shard;
  };

  explicit WorkerPool(Setup setup);

  /// Starts on ready keys, if there is room.
  void dispatch();
  /// Cancels the reconciles that are past their deadline, and gives the next deadline.
  std::optional<TimePoint> cancel_overdue(TimePoint now);
  /// Cancels the reconciles whose shard can wait for them no longer.
  void cancel_revoked();
  /// Once draining, waits for the running reconciles. Cancelling this cancels them, and still
  /// waits.
  [[nodiscard]] Task<Result<void>> join();

 private:
  struct Worker {
    boost::asio::cancellation_signal signal;
    Gate wake;
    std::optional<TimePoint> deadline;  ///< Set while it runs a key.
    bool overdue = false;
    std::shared_ptr<Term> term;  ///< Likewise, if the keys are shared out.
  };

  [[nodiscard]] bool can_start() const;
  void hire();
  Task<void> work(Worker* worker);
  /// Null if the next key turned out to be another replica's.
  WorkQueue::Item* take(Worker& worker);
  Task<Result<Next>> attempt(const Worker* worker, const WorkQueue::Item* item);
  /// Cancels the running reconciles that `which` picks, without counting them as timeouts.
  void cancel_if(const std::function<bool(const Worker&)>& which);
  void finish(Worker& worker, WorkQueue::Item& item, Result<Next> outcome);
  void log_failure(const WorkQueue::Item& item, const Error& error) const;

  Setup setup_;
  std::list<Worker> workers_;
  std::vector<Worker*> idle_;
  bool waking_ = false;
  bool aborted_ = false;
  Gate all_gone_;
};

}  // namespace keelson::detail
