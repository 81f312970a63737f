#include "actors/controller/control_loop.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::seconds slow_after{1};

KeyStatus key_status(const WorkQueue::Item& item, TimePoint now) {
  KeyStatus status{.key = item.key->text(),
                   .woken_by = item.cause ? *item.cause : "",
                   .last_error = item.last_error ? *item.last_error : "",
                   .failures = item.failures};
  if (item.state == WorkQueue::Item::State::running)
    status.running_seconds = in_seconds(now - item.since);
  if (item.state == WorkQueue::Item::State::ready) status.retry_in_seconds = 0;
  if (item.due) status.retry_in_seconds = std::max(0.0, in_seconds(*item.due - now));
  return status;
}

/// The longest running first, then those that have failed most.
std::vector<KeyStatus> troubled_keys(const WorkQueue& queue, TimePoint now) {
  const auto slow = [now](const WorkQueue::Item* item) {
    return item->state == WorkQueue::Item::State::running && now - item->since >= slow_after;
  };
  std::vector<const WorkQueue::Item*> items{queue.failing().begin(), queue.failing().end()};
  std::ranges::copy_if(
      queue.running(), std::back_inserter(items),
      [&](const WorkQueue::Item* item) { return slow(item) && !item->last_error; });
  const auto shown =
      items.begin() + static_cast<std::ptrdiff_t>(std::min(items.size(), reported_keys));
  std::ranges::partial_sort(items, shown, {}, [&](const WorkQueue::Item* item) {
    return std::make_tuple(slow(item) ? item->since : now, -std::int64_t{item->failures},
                           std::cref(*item->key));
  });
  std::vector<KeyStatus> keys;
  std::transform(items.begin(), shown, std::back_inserter(keys),
                 [now](const WorkQueue::Item* item) { return key_status(*item, now); });
  return keys;
}

}  // namespace

ControllerStatus ControlLoop::status() const {
  ControllerStatus status{
      .name = plan_.name, .started = started_, .mailbox = actor_.mailbox().size()};
  if (!connected_) return status;
  std::vector<const Informer*> counted;
  for (const Source& source : plan_.sources) {
    if (std::ranges::count(counted, source.informer.get()) > 0) continue;
    counted.push_back(source.informer.get());
    const WatchStatus watch = source.informer->status();
    status.cached_objects += watch.objects;
    status.cached_bytes += watch.bytes;
  }
  const TimePoint now = clock_->now();
  const std::scoped_lock lock{queue_state_->mutex};
  const WorkQueue& queue = queue_state_->queue;
  status.sharded = sharded_;
  for (std::size_t shard = 0; shard < queue_state_->shards.size(); ++shard) {
    if (queue_state_->shards[shard]) status.shards.push_back(shard);
  }
  status.backlog = queue.ready();
  status.delayed = queue.delayed();
  status.running = queue.running().size();
  status.concurrency = limit_;
  status.reconciles = queue_state_->reconciles;
  status.errors = queue_state_->errors;
  const Count& since = counts_[0].when == TimePoint{} ? counts_[1] : counts_[0];
  if (now > since.when) {
    status.per_second = static_cast<double>(queue_state_->reconciles - since.reconciles) /
                        in_seconds(now - since.when);
  }
  status.failing = queue.failing().size();
  status.keys = troubled_keys(queue, now);
  // Where keys stand for objects, one whose object has gone is failing no more.
  if (plan_.primary() == nullptr) status.failing += queue_state_->abandoned.size();
  for (const KeyStatus& key : queue_state_->abandoned) {
    if (status.keys.size() < reported_keys) status.keys.push_back(key);
  }
  return status;
}

Fitness ControlLoop::fitness() const {
  Fitness fitness = Fitness::sound;
  for (const auto& informer : loop_->view.relied_on()) {
    const WatchStatus watch = informer->status();
    if (!watch.synced && !loop_->view.is_own(*informer)) continue;  // It does not wait for that.
    if (watch.refused) return Fitness::unable;
    if (!watch.synced && watch.phase != WatchPhase::absent) fitness = Fitness::starting;
  }
  return fitness;
}

Duration ControlLoop::stalled_for() const {
  const TimePoint now = clock_->now();
  return now - std::min(now, next_chores_.load());
}

}  // namespace keelson::detail
