#include <keelson/detail/time_slice.hpp>
#include "actors/cache/informer.hpp"

#include <limits>

/// \file
/// How an informer's changes reach its subscribers and observers.

namespace keelson::detail {

Subscription::Subscription(std::shared_ptr<Informer> informer, Listener listener,
                           std::function<void()> missed)
    : informer_(std::move(informer)),
      place_(informer_->subscribe({std::move(listener), std::move(missed)})) {}

Subscription& Subscription::operator=(Subscription&& other) noexcept {
  const Subscription former{std::move(*this)};
  informer_ = std::move(other.informer_);
  place_ = other.place_;
  return *this;
}

Subscription::~Subscription() {
  if (informer_) informer_->unsubscribe(place_);
}

std::list<Subscriber>::iterator Informer::subscribe(Subscriber subscriber) {
  const std::scoped_lock lock{subscribers_mutex_};
  if (subscriber.listener) {
    for (Ref<Entry>& entry : select({}))
      call(subscriber.listener,
           Notice{.change = {.after = std::move(entry), .initial = true}, .backlog = true});
  }
  if (subscriber.missed) ++other_shard_listeners_;
  subscriber.lists_seen = lists_;
  return subscribers_.insert(subscribers_.end(), std::move(subscriber));
}

void Informer::unsubscribe(std::list<Subscriber>::iterator place) {
  const std::scoped_lock lock{subscribers_mutex_};
  if (place->missed) --other_shard_listeners_;
  subscribers_.erase(place);
  if (subscribers_.empty()) watchers_.cancel();
}

void Informer::tell(const Notice& notice, std::uint64_t list, std::unique_lock<std::mutex>& lock) {
  if (!lock) lock.lock();
  for (const Subscriber& subscriber : subscribers_) {
    if (subscriber.lists_seen < list) call(subscriber.listener, notice);
  }
  lock.unlock();
  for (const Observer& observer : observers_) call(observer.changed, notice.change);
}

void Informer::tell_change(EntrySet::Slot before, Change change, std::uint64_t list,
                           std::unique_lock<std::mutex> lock) {
  if (before.entry && change.after && before.entry->uid() != change.after->uid()) {
    tell({{.before = std::exchange(before, {}).entry, .inferred = true}}, list, lock);
  }
  if (!change.before) change.before = std::move(before.entry);
  tell({std::move(change), before.read_by}, list, lock);
}

void Informer::apply(Partition& partition, Ref<Entry> entry, bool deleted, std::uint64_t version) {
  std::unique_lock lock{subscribers_mutex_};
  EntrySet::Slot before =
      deleted ? partition.table.erase(entry->ns(), entry->name()) : partition.table.put(entry);
  partition.version = version;
  if (deleted && !before.entry) return;
  Change change;
  if (!deleted || entry->readable()) (deleted ? change.before : change.after) = std::move(entry);
  tell_change(std::move(before), std::move(change), std::numeric_limits<std::uint64_t>::max(),
              std::move(lock));
}

void Informer::add_listed(Partition& partition, Ref<Entry> entry) {
  std::unique_lock lock{subscribers_mutex_};
  partition.table.put(entry);
  tell({.change = {.after = std::move(entry), .initial = true}},
       std::numeric_limits<std::uint64_t>::max(), lock);
}

void Informer::tell_of_other_shard(Ref<Entry> entry, bool deleted) {
  Notice notice;
  (deleted ? notice.change.before : notice.change.after) = std::move(entry);
  const std::scoped_lock lock{subscribers_mutex_};
  for (const Subscriber& subscriber : subscribers_) {
    if (subscriber.missed) call(subscriber.listener, notice);
  }
}

void Informer::tell_missed() {
  const std::scoped_lock lock{subscribers_mutex_};
  for (const Subscriber& subscriber : subscribers_) call(subscriber.missed);
}

Task<void> Informer::replace(Partition* partition, StagedList staged, std::uint64_t version) {
  const bool first = !partition->synced;
  if (!first) ++relists_;
  EntrySet former;
  std::uint64_t list = 0;
  {
    const std::scoped_lock lock{subscribers_mutex_};
    former = partition->table.exchange(std::move(staged.entries));
    partition->version = version;
    partition->staged_bytes = 0;
    list = ++lists_;
  }
  const bool divided = shards_ > 1 && resource() && resource()->namespaced;
  if (divided) report_listed(*partition, staged.shards, staged.began);

  std::vector<Ref<Entry>> entries = std::move(staged.order);
  const std::size_t listed = entries.size();
  former.gather({}, 0, entries);
  TimeSlice slice;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Ref<Entry> entry = std::move(entries[index]);
    const bool is_listed = index < listed;
    EntrySet::Slot before = former.find(entry->ns(), entry->name());
    // An entry that the list kept has still been read.
    Ref<Entry> after = partition->table.find(
        entry->ns(), entry->name(), before.entry == entry && is_listed ? before.read_by : 0);
    // What the list left to another replica has not been deleted.
    const bool kept = !divided || staged.shards[shard_of_namespace(entry->ns(), shards_)];
    if (is_listed ? after == entry && after != before.entry : !after && kept) {
      tell_change(std::move(before),
                  {.after = std::move(after), .initial = first, .inferred = !is_listed}, list,
                  std::unique_lock{subscribers_mutex_});
    }
    if (!slice.spent()) continue;
    std::ignore = co_await yield();  // The table has changed, so even a cancelled list is told.
    slice.restart();
  }
}

}  // namespace keelson::detail
