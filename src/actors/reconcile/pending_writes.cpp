#include "actors/reconcile/pending_writes.hpp"

#include "model/object/resource_version.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration sweep_interval = 2s;
constexpr Duration apply_sweep_interval = 1min;
/// A healthy watch shows any write well within this time, if it is ever going to.
constexpr Duration longest_doubt = 2min;

Ref<Entry> held_for(const PendingWrites::Pending& pending, const Informer& informer) {
  return informer.table().find(pending.object.ns, pending.object.name);
}

bool can_forget(const PendingWrites::Pending& pending, const Informer& informer, TimePoint now) {
  if (now - pending.when > longest_doubt && pending.write.fate != OwnWrite::Fate::stored) {
    return !informer.failure();
  }
  // The creation of a deleted object may still be on its way to the cache.
  if (pending.write.fate != OwnWrite::Fate::stored) return false;
  const Ref<Entry> entry = held_for(pending, informer);
  if (!pending.shown_in(informer, entry.get())) return false;
  return entry || !informer.filtered() ||
         (now - pending.when > longest_doubt && !informer.failure());
}

/// Whether the cache has passed a write, and holds something else. `entry` is what it holds.
bool is_overtaken(const PendingWrites::Pending& pending, const Informer& informer,
                  const Entry* entry) {
  return pending.write.fate == OwnWrite::Fate::stored && pending.shown_in(informer, entry) &&
         (entry == nullptr || entry->resource_version() != pending.write.version);
}

}  // namespace

bool PendingWrites::Pending::shown_in(const Informer& informer, const Entry* entry) const {
  const Partition* partition = informer.partition_of(object.ns);
  return write.shown_by(entry, partition == nullptr ? 0 : partition->version.load());
}

void PendingWrites::record(const Key& writer, const Informer& informer, Pending pending) {
  const std::scoped_lock lock{mutex_};
  sweep_locked(pending.when);
  Pending& slot = writes_[writer][{&informer, pending.object}];
  // A delete's reply may have no version, but an earlier write's still tells old objects from new.
  if (pending.write.version.empty() && slot.write.fate == OwnWrite::Fate::stored &&
      pending.write.uid == slot.write.uid) {
    pending.write.version = slot.write.version;
  }
  slot = std::move(pending);
  slot.relists = informer.relists;
  // The cache can be quicker than the reply. An object that a selector leaves out is never in it.
  const Ref<Entry> entry = held_for(slot, informer);
  if ((entry || !informer.filtered()) && is_overtaken(slot, informer, entry.get())) {
    overtaken_.insert(writer);
  }
}

bool PendingWrites::has_writes(const Key& writer) const {
  const std::scoped_lock lock{mutex_};
  return !writes_.empty() && writes_.contains(writer);
}

std::vector<PendingWrites::Pending> PendingWrites::pending(const Key& writer,
                                                           const Informer& informer,
                                                           const Key& where) const {
  std::vector<Pending> found;
  const std::scoped_lock lock{mutex_};
  const auto own = writes_.find(writer);
  if (own == writes_.end()) return found;
  if (!where.name.empty()) {
    for (const Key& object : {Key{where.ns, ""}, where}) {
      const auto one = own->second.find({&informer, object});
      if (one != own->second.end()) found.push_back(one->second);
    }
    return found;
  }
  for (const auto& [place, write] : own->second) {
    if (place.first == &informer && (where.ns.empty() || where.ns == place.second.ns))
      found.push_back(write);
  }
  return found;
}

void PendingWrites::remember_apply(const Informer& informer, const Key& object,
                                   const std::string& slot, Applied applied) {
  const std::scoped_lock lock{mutex_};
  applies_[{{&informer, object}, slot}] = std::move(applied);
}

bool PendingWrites::repeats_apply(const Informer& informer, const Entry& live,
                                  const std::string& slot, std::size_t request_hash) const {
  const std::scoped_lock lock{mutex_};
  const auto found = applies_.find({{&informer, live.key()}, slot});
  return found != applies_.end() && found->second.request_hash == request_hash &&
         found->second.uid == live.uid() && found->second.version == live.resource_version();
}

void PendingWrites::sweep(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  sweep_locked(now);
}

bool PendingWrites::wrote_within(const Key& writer, const Informer& informer,
                                 const Change& change) const {
  if (!change.before || !change.after) return false;
  return std::ranges::any_of(pending(writer, informer, change.after->key()), [&](const auto& one) {
    return version_precedes(change.before->resource_version(), one.write.version) &&
           version_precedes(one.write.version, change.after->resource_version());
  });
}

std::set<Key> PendingWrites::take_overtaken() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(overtaken_, {});
}

void PendingWrites::sweep_locked(TimePoint now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + sweep_interval;
  for (auto writer = writes_.begin(); writer != writes_.end();) {
    std::erase_if(writer->second, [&](const auto& one) {
      const Informer& informer = *one.first.first;
      if (!can_forget(one.second, informer, now)) return false;
      if (one.second.relists != informer.relists &&
          is_overtaken(one.second, informer, held_for(one.second, informer).get())) {
        overtaken_.insert(writer->first);
      }
      return true;
    });
    writer = writer->second.empty() ? writes_.erase(writer) : std::next(writer);
  }
  if (now < next_apply_sweep_) return;
  next_apply_sweep_ = now + apply_sweep_interval;
  std::erase_if(applies_, [](const auto& one) {
    const auto& [informer, object] = one.first.first;
    const Ref<Entry> entry = informer->table().find(object.ns, object.name);
    return !entry || version_precedes(one.second.version, entry->resource_version());
  });
}

}  // namespace keelson::detail
