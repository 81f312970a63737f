#include "actors/reconcile/pending_writes.hpp"

#include "model/object/resource_version.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration sweep_interval = 2s;
/// A healthy watch shows any write well within this time, if it is ever going to.
constexpr Duration longest_doubt = 2min;

bool can_forget(const PendingWrites::Pending& pending, const Informer& informer, TimePoint now) {
  if (informer.dropped() || !informer.partition_of(pending.object.ns)) return true;
  if (now - pending.when > longest_doubt && pending.write.fate != OwnWrite::Fate::stored) {
    return !informer.failure();
  }
  // The creation of a deleted object may still be on its way to the cache.
  if (pending.write.fate != OwnWrite::Fate::stored) return false;
  const Ref<Entry> entry = informer.find(pending.object.ns, pending.object.name);
  if (!pending.shown_in(informer, entry.get())) return false;
  return entry || !informer.filtered() ||
         (now - pending.when > longest_doubt && !informer.failure());
}

}  // namespace

bool PendingWrites::Pending::shown_in(const Informer& informer, const Entry* entry) const {
  const auto partition = informer.partition_of(object.ns);
  return write.shown_by(entry, partition == nullptr ? 0 : partition->version.load());
}

void PendingWrites::record(const Key& writer, std::shared_ptr<const Informer> informer,
                           Pending pending) {
  const std::scoped_lock lock{mutex_};
  sweep_locked(pending.when);
  Pending& slot = writes_[writer][{std::move(informer), pending.object}];
  // A delete's reply may have no version, but an earlier write's still tells old objects from new.
  if (pending.write.version.empty() && slot.write.fate == OwnWrite::Fate::stored &&
      pending.write.uid == slot.write.uid) {
    pending.write.version = slot.write.version;
  }
  slot = std::move(pending);
}

bool PendingWrites::has_writes(const Key& writer) const {
  const std::scoped_lock lock{mutex_};
  return !writes_.empty() && writes_.contains(writer);
}

std::vector<PendingWrites::Pending> PendingWrites::pending(
    const Key& writer, const std::shared_ptr<const Informer>& informer, const Key& where) const {
  std::vector<Pending> found;
  const std::scoped_lock lock{mutex_};
  const auto own = writes_.find(writer);
  if (own == writes_.end()) return found;
  if (!where.name.empty()) {
    for (const Key& object : {Key{where.ns, ""}, where}) {
      const auto one = own->second.find({informer, object});
      if (one != own->second.end()) found.push_back(one->second);
    }
    return found;
  }
  for (const auto& [place, write] : own->second) {
    if (place.first == informer && (where.ns.empty() || where.ns == place.second.ns))
      found.push_back(write);
  }
  return found;
}

void PendingWrites::sweep(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  sweep_locked(now);
}

void PendingWrites::sweep_locked(TimePoint now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + sweep_interval;
  for (auto writer = writes_.begin(); writer != writes_.end();) {
    std::erase_if(writer->second,
                  [&](const auto& one) { return can_forget(one.second, *one.first.first, now); });
    writer = writer->second.empty() ? writes_.erase(writer) : std::next(writer);
  }
}

UnheardWrites::Fate UnheardWrites::fate_of(const Unheard& write, TimePoint now) const {
  const auto& [informer, object] = write.place;
  const auto watched = informer->partition_of(object.ns);
  if (informer->dropped() || !watched || !informer->holds(object.ns)) return Fate::settled;
  const Partition& partition = *watched;
  const std::uint64_t reached = partition.version;
  const bool checked = partition.checks != write.checks;
  const bool overdue = now - write.when > longest_doubt && !informer->failure();
  if (write.version.empty()) {
    const Ref<Entry> left = partition.table.find(object.ns, object.name);
    const bool replaced = left && !write.deleted_uid.empty() && left->uid() != write.deleted_uid;
    if (!left || replaced || left->deleting()) return Fate::settled;
    if (checked) return Fate::skipped;
    return overdue ? Fate::settled : Fate::awaited;
  }
  // A version that has been read is never merged away, so the predicates will see this one.
  const Ref<Entry> entry = partition.table.find(object.ns, object.name, reader_);
  if (entry && entry->resource_version() == write.version) return Fate::settled;

  const auto written = version_number(write.version);
  const bool passed = (written && reached >= *written) ||
                      (entry && version_precedes(write.version, entry->resource_version()));
  // An object that a selector leaves out is never in the table.
  if (checked || (passed && (entry || !informer->filtered()))) return Fate::skipped;
  return overdue ? Fate::settled : Fate::awaited;
}

void UnheardWrites::record(const Key& writer, std::shared_ptr<const Informer> informer,
                           const PendingWrites::Pending& pending) {
  const Key& object = pending.object;
  const auto partition = informer->partition_of(object.ns);
  if (!partition) return;
  Unheard write{.writer = writer,
                .place = {std::move(informer), object},
                .checks = partition->checks,
                .when = pending.when};
  if (pending.write.fate == OwnWrite::Fate::stored) {
    write.version = pending.write.version;
  } else {
    write.deleted_uid = pending.write.uid;
  }
  const std::size_t hash = hash_key(object.ns, object.name);
  const std::scoped_lock lock{mutex_};
  for (auto [next, end] = writes_.equal_range(hash); next != end;) {
    const bool replaced = next->second.writer == writer && next->second.place == write.place;
    next = replaced ? writes_.erase(next) : std::next(next);
  }
  // The cache can be quicker than the reply.
  const Fate fate = fate_of(write, pending.when);
  if (fate == Fate::skipped) skipped_.insert(writer);
  if (fate == Fate::awaited) writes_.emplace(hash, std::move(write));
}

std::vector<Key> UnheardWrites::hear(const Informer& informer, const Change& change) {
  std::vector<Key> skipped;
  const std::scoped_lock lock{mutex_};
  if (writes_.empty()) return skipped;
  const Entry& latest = change.latest();
  for (auto [next, end] = writes_.equal_range(hash_key(latest.ns(), latest.name())); next != end;) {
    Unheard& write = next->second;
    const auto& [holder, object] = write.place;
    // One with no version is left to the sweep.
    const bool concerned = !write.version.empty() && holder.get() == &informer &&
                           object.name == latest.name() && object.ns == latest.ns();
    const bool heard = latest.resource_version() == write.version ||
                       (change.before && change.before->resource_version() == write.version);
    if (!concerned || (!heard && !version_precedes(write.version, latest.resource_version()))) {
      ++next;
      continue;
    }
    if (!heard) skipped.push_back(std::move(write.writer));
    next = writes_.erase(next);
  }
  std::ranges::sort(skipped);
  return skipped;
}

std::set<Key> UnheardWrites::sweep(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(writes_, [&](const auto& one) {
    const Fate fate = fate_of(one.second, now);
    if (fate == Fate::skipped) skipped_.insert(one.second.writer);
    return fate != Fate::awaited;
  });
  return std::exchange(skipped_, {});
}

}  // namespace keelson::detail
