#include "actors/controller/control_loop.hpp"

#include <keelson/detail/time_slice.hpp>
#include "actors/reconcile/fresh_reads.hpp"
#include "net/async/coroutine.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/this_coro.hpp>

#include <algorithm>

/// \file
/// How a control loop runs its ready keys, never more at once than its limit.

namespace keelson::detail {
namespace asio = boost::asio;
namespace {

/// A signal reaches only the operation under way, so one that is shrugged off is sent again.
constexpr std::chrono::seconds cancel_again_after{1};
constexpr unsigned routine_conflicts = 3;

}  // namespace

bool ControlLoop::can_start() const {
  const WorkQueue& queue = queue_state_->queue;
  return queue.ready() > 0 && queue.running().size() < limit_ && !draining_;
}

void ControlLoop::dispatch() {
  // One worker is woken at a time, and it wakes the next. So reconciles that never wait are all run
  // by one worker, and those that do wait soon fill every slot.
  if (waking_ || !can_start()) return;
  waking_ = true;
  if (idle_.empty()) return add_worker();
  idle_.back()->wake.open();
  idle_.pop_back();
}

void ControlLoop::add_worker() {
  const auto worker = workers_.emplace(workers_.end());
  worker->wake.open();
  workers_gone_.close();
  const auto gone = [this, worker](const std::exception_ptr& bug) {
    workers_.erase(worker);
    if (workers_.empty()) workers_gone_.open();
    if (bug) std::rethrow_exception(bug);
  };
  asio::co_spawn(strand_, work(&*worker),
                 asio::bind_cancellation_slot(worker->signal.slot(), gone));
}

Task<void> ControlLoop::work(Worker* worker) {
  co_await asio::this_coro::throw_if_cancelled(false);
  while (true) {
    auto pause = worker->wake.is_open() ? yield() : worker->wake.wait();
    std::ignore = co_await std::move(pause);
    worker->wake.close();
    waking_ = false;
    for (const TimeSlice slice; can_start() && !slice.spent();) {
      WorkQueue::Item* item = take(*worker);
      if (item == nullptr) continue;
      dispatch();
      auto outcome = co_await attempt(worker, item);
      // The reconciler may have changed either of these, and a cancellation must end with its key.
      co_await asio::this_coro::throw_if_cancelled(false);
      if (worker->overdue) co_await asio::this_coro::reset_cancellation_state();
      finish(*worker, *item, std::move(outcome));
    }
    if (draining_) co_return;
    idle_.push_back(worker);
    dispatch();
  }
}

WorkQueue::Item* ControlLoop::take(Worker& worker) {
  const TimePoint now = loop_->now();
  WorkQueue::Turn turn;
  {
    const std::scoped_lock lock{queue_state_->mutex};
    turn = queue_state_->queue.take(now);
    if (sharded_) {
      worker.term = share_.enter(*turn.item->key);
      if (!worker.term) {
        set_aside(*turn.item);
        queue_state_->queue.drop(*turn.item);
        return nullptr;
      }
    }
  }
  metrics_->started(turn.waited);
  worker.deadline = now + std::min(loop_->options.deadline, TimePoint::max() - now);
  remind(*worker.deadline);
  return turn.item;
}

Task<Result<Next>> ControlLoop::attempt(const Worker* worker, const WorkQueue::Item* item) {
  try {
    const Key& key = *item->key;
    const Informer* objects = plan_.primary();
    // Its namespace has left, which is no deletion.
    if (objects != nullptr && objects->selecting() && !objects->partition_of(key.ns))
      co_return Next::idle();
    auto scope = std::make_shared<ReconcileScope>(loop_, key, item->failures, worker->term);
    // Arguments last until the end of their statement, so a reconciler may take them by reference.
    if (plan_.by_key)
      co_return co_await plan_.by_key(key, ContextAccess::context(std::move(scope)));

    const auto& primary = plan_.sources.front().informer;
    Result<Ref<Entry>> entry;
    if (loop_->view.pending_writes.has_writes(key) || !primary->holds(key.ns)) {
      entry = co_await find_fresh(scope.get(), primary, key, Reach::within_watch);
    } else {
      entry = primary->find(key.ns, key.name, loop_->view.reader());
    }
    if (!entry) co_return entry.error();
    if (!*entry) co_return Next::idle();
    co_return co_await plan_.by_entry(*entry, ContextAccess::context(std::move(scope)));
  } catch (...) {
    const Error error = error_from_exception(std::current_exception());
    if (error.code != Errc::cancelled) metrics_->threw();
    co_return error;
  }
}

void ControlLoop::finish(Worker& worker, WorkQueue::Item& item, Result<Next> outcome) {
  worker.deadline.reset();
  const bool overdue = std::exchange(worker.overdue, false);
  const std::shared_ptr<Term> term = std::move(worker.term);
  // After a shutdown that cancelled it, a write may still land: its shard is left to expire.
  if (term && !aborted_) term->leave();
  if (term && term->cancelled() && (overdue || !outcome)) {
    outcome = Next::retry();  // By whoever holds the shard next. It is no fault of the key's.
  } else if (overdue && !aborted_) {
    // Whatever it returned, it may have passed over calls that were cancelled.
    outcome = Error{Errc::timed_out, "the reconcile passed its deadline of " +
                                         format_duration(loop_->options.deadline)};
  }
  if (!outcome && !aborted_) log_failure(item, outcome.error());
  const TimePoint now = loop_->now();
  metrics_->finished(outcome, now - item.since);
  std::optional<TimePoint> due;
  {
    const std::scoped_lock lock{queue_state_->mutex};
    ++queue_state_->reconciles;
    if (!outcome) ++queue_state_->errors;
    if (auto& abandoned = queue_state_->abandoned; !abandoned.empty()) {
      std::erase_if(abandoned,
                    [key = item.key->text()](const KeyStatus& one) { return one.key == key; });
    }
    due = queue_state_->queue.finish(item, outcome, now);
    if (!outcome && !due && item.state == WorkQueue::Item::State::resting && !has_object(*item.key))
      abandon(item);
  }
  if (due) remind(*due);
}

void ControlLoop::abandon(WorkQueue::Item& item) {
  // A reconciler that takes the object has failed at something that no longer matters.
  if (plan_.by_key) {
    std::vector<KeyStatus>& abandoned = queue_state_->abandoned;
    if (abandoned.size() == reported_keys) abandoned.erase(abandoned.begin());
    abandoned.push_back({.key = item.key->text(),
                         .woken_by = item.cause ? *item.cause : "",
                         .last_error = *item.last_error,
                         .failures = item.failures});
  }
  queue_state_->queue.drop(item);
}

void ControlLoop::log_failure(const WorkQueue::Item& item, const Error& error) const {
  // A failure is logged when it is new, and again each time the count reaches a multiple of ten.
  const std::string text = error.text();
  const bool repeat =
      item.last_error && *item.last_error == text && (error.terminal || item.failures % 10 != 0);
  const bool routine =
      error.code == Errc::conflict && !error.terminal && item.failures < routine_conflicts;
  loop_->log().write(
      repeat || routine ? LogLevel::debug : LogLevel::error,
      error.terminal ? "reconcile failed, and waits for a change" : "reconcile failed",
      {{"key", item.key->text()},
       {"error", text},
       {"failures", std::to_string(item.failures + 1)}});
}

std::optional<TimePoint> ControlLoop::cancel_overdue(TimePoint now) {
  std::optional<TimePoint> next;
  for (Worker& worker : workers_) {
    if (!worker.deadline) continue;
    if (*worker.deadline <= now) {
      if (!std::exchange(worker.overdue, true)) metrics_->timed_out();
      worker.deadline = now + cancel_again_after;
      worker.signal.emit(asio::cancellation_type::terminal);
    }
    next = std::min(next.value_or(TimePoint::max()), worker.deadline.value_or(TimePoint::max()));
  }
  return next;
}

void ControlLoop::cancel_if(const std::function<bool(const Worker&)>& which) {
  const TimePoint now = loop_->now();
  for (Worker& worker : workers_) {
    if (!worker.deadline || !which(worker)) continue;
    worker.deadline = now;
    worker.overdue = true;
  }
  if (const auto again = cancel_overdue(now)) remind(*again);
}

Task<Result<void>> ControlLoop::join_workers() {
  if (workers_.empty()) workers_gone_.open();
  for (const Worker* worker : std::exchange(idle_, {})) worker->wake.open();
  auto waited = co_await workers_gone_.wait();
  if (waited) co_return waited;
  aborted_ = true;
  cancel_if([](const Worker&) { return true; });
  co_await wait_regardless(workers_gone_);
  co_return waited;
}

}  // namespace keelson::detail
