#include "actors/controller/worker_pool.hpp"

#include <keelson/detail/time_slice.hpp>
#include "net/async/coroutine.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {
namespace asio = boost::asio;
namespace {

/// A signal reaches only the operation under way, so one that is shrugged off is sent again.
constexpr std::chrono::seconds cancel_again_after{1};
constexpr unsigned routine_conflicts = 3;

}  // namespace

WorkerPool::WorkerPool(Setup setup) : setup_(std::move(setup)) { all_gone_.open(); }

bool WorkerPool::can_start() const {
  const WorkQueue& queue = setup_.queue_state->queue;
  return queue.ready() > 0 && queue.running().size() < *setup_.limit && !*setup_.draining;
}

void WorkerPool::dispatch() {
  // One worker is woken at a time, and it wakes the next. So reconciles that never wait are all run
  // by one worker, and those that do wait soon fill every slot.
  if (waking_ || !can_start()) return;
  waking_ = true;
  if (idle_.empty()) return hire();
  idle_.back()->wake.open();
  idle_.pop_back();
}

void WorkerPool::hire() {
  const auto worker = workers_.emplace(workers_.end());
  worker->wake.open();
  all_gone_.close();
  const auto gone = [this, worker](const std::exception_ptr& bug) {
    workers_.erase(worker);
    if (workers_.empty()) all_gone_.open();
    if (bug) std::rethrow_exception(bug);
  };
  asio::co_spawn(setup_.strand, work(&*worker),
                 asio::bind_cancellation_slot(worker->signal.slot(), gone));
}

Task<void> WorkerPool::work(Worker* worker) {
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
    if (*setup_.draining) co_return;
    idle_.push_back(worker);
    dispatch();
  }
}

WorkQueue::Item* WorkerPool::take(Worker& worker) {
  const TimePoint now = setup_.loop->now();
  WorkQueue::Turn turn;
  {
    const std::scoped_lock lock{setup_.queue_state->mutex};
    turn = setup_.queue_state->queue.take(now);
    if (setup_.enter_shard) {
      worker.term = setup_.enter_shard(*turn.item);
      if (!worker.term) {
        setup_.queue_state->queue.drop(*turn.item);
        return nullptr;
      }
    }
  }
  setup_.metrics->started(turn.waited);
  worker.deadline = now + std::min(setup_.loop->options.deadline, TimePoint::max() - now);
  setup_.remind(*worker.deadline);
  return turn.item;
}

Task<Result<Next>> WorkerPool::attempt(const Worker* worker, const WorkQueue::Item* item) {
  try {
    co_return co_await setup_.reconcile(
        std::make_shared<ReconcileScope>(setup_.loop, *item->key, item->failures, worker->term));
  } catch (...) {
    const Error error = error_from_exception(std::current_exception());
    if (error.code != Errc::cancelled) setup_.metrics->threw();
    co_return error;
  }
}

void WorkerPool::finish(Worker& worker, WorkQueue::Item& item, Result<Next> outcome) {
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
                                         format_duration(setup_.loop->options.deadline)};
  }
  if (!outcome && !aborted_) log_failure(item, outcome.error());
  const TimePoint now = setup_.loop->now();
  setup_.metrics->finished(outcome, now - item.since);
  std::optional<TimePoint> due;
  {
    const std::scoped_lock lock{setup_.queue_state->mutex};
    ++setup_.queue_state->reconciles;
    if (!outcome) ++setup_.queue_state->errors;
    due = setup_.queue_state->queue.finish(item, outcome, now);
  }
  if (due) setup_.remind(*due);
}

void WorkerPool::log_failure(const WorkQueue::Item& item, const Error& error) const {
  // A failure is logged when it is new, and again each time the count reaches a multiple of ten.
  const std::string text = error.text();
  const bool repeat =
      item.last_error && *item.last_error == text && (error.terminal || item.failures % 10 != 0);
  const bool routine =
      error.code == Errc::conflict && !error.terminal && item.failures < routine_conflicts;
  setup_.loop->log().write(
      repeat || routine ? LogLevel::debug : LogLevel::error,
      error.terminal ? "reconcile failed, and waits for a change" : "reconcile failed",
      {{"key", item.key->text()},
       {"error", text},
       {"failures", std::to_string(item.failures + 1)}});
}

std::optional<TimePoint> WorkerPool::cancel_overdue(TimePoint now) {
  std::optional<TimePoint> next;
  for (Worker& worker : workers_) {
    if (!worker.deadline) continue;
    if (*worker.deadline <= now) {
      if (!std::exchange(worker.overdue, true)) setup_.metrics->timed_out();
      worker.deadline = now + cancel_again_after;
      worker.signal.emit(asio::cancellation_type::terminal);
    }
    next = std::min(next.value_or(TimePoint::max()), worker.deadline.value_or(TimePoint::max()));
  }
  return next;
}

void WorkerPool::cancel_if(const std::function<bool(const Worker&)>& which) {
  const TimePoint now = setup_.loop->now();
  for (Worker& worker : workers_) {
    if (!worker.deadline || !which(worker)) continue;
    worker.deadline = now;
    worker.overdue = true;
  }
  if (const auto again = cancel_overdue(now)) setup_.remind(*again);
}

void WorkerPool::cancel_revoked() {
  cancel_if([](const Worker& worker) { return worker.term && worker.term->cancelled(); });
}

Task<Result<void>> WorkerPool::join() {
  for (const Worker* worker : std::exchange(idle_, {})) worker->wake.open();
  auto waited = co_await all_gone_.wait();
  if (waited) co_return waited;
  aborted_ = true;
  cancel_if([](const Worker&) { return true; });
  co_await wait_regardless(all_gone_);
  co_return waited;
}

}  // namespace keelson::detail
