#include "actors/controller/write_ledger.hpp"

#include "model/resource_version.hpp"

namespace keelson::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration sweep_interval = 2s;
constexpr Duration apply_sweep_interval = 1min;
/// A healthy watch shows any write well within this time, if it is ever going to.
constexpr Duration longest_doubt = 2min;

bool can_forget(const WriteLedger::Pending& pending, const Informer& informer, TimePoint now) {
  if (now - pending.when > longest_doubt && pending.write.fate != OwnWrite::Fate::stored) {
    return !informer.failure();
  }
  // The creation of a deleted object may still be on its way to the cache.
  if (pending.write.fate != OwnWrite::Fate::stored) return false;
  const Ref<Entry> entry = informer.table().find(pending.object.ns, pending.object.name);
  if (entry || !informer.filtered()) return pending.shown_in(informer, entry.get());
  return now - pending.when > longest_doubt && !informer.failure();
}

}  // namespace

bool WriteLedger::Pending::shown_in(const Informer& informer, const Entry* entry) const {
  const Shard* shard = informer.shard_of(object.ns);
  return write.shown_by(entry, shard == nullptr ? 0 : shard->version.load());
}

void WriteLedger::record(const Key& writer, const Informer& informer, Pending pending) {
  const std::scoped_lock lock{mutex_};
  sweep_locked(pending.when);
  Pending& slot = writes_[writer][{&informer, pending.object}];
  // A delete's reply may have no version, but an earlier write's still tells old objects from new.
  if (pending.write.version.empty() && slot.write.fate == OwnWrite::Fate::stored &&
      pending.write.uid == slot.write.uid) {
    pending.write.version = slot.write.version;
  }
  slot = std::move(pending);
}

bool WriteLedger::has_writes(const Key& writer) const {
  const std::scoped_lock lock{mutex_};
  return !writes_.empty() && writes_.contains(writer);
}

std::vector<WriteLedger::Pending> WriteLedger::pending(const Key& writer, const Informer& informer,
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

void WriteLedger::remember_apply(const Informer& informer, const Key& object,
                                 const std::string& slot, Applied applied) {
  const std::scoped_lock lock{mutex_};
  applies_[{{&informer, object}, slot}] = std::move(applied);
}

bool WriteLedger::repeats_apply(const Informer& informer, const Entry& live,
                                const std::string& slot, std::size_t request_hash) const {
  const std::scoped_lock lock{mutex_};
  const auto found = applies_.find({{&informer, live.key()}, slot});
  return found != applies_.end() && found->second.request_hash == request_hash &&
         found->second.uid == live.uid() && found->second.version == live.resource_version();
}

void WriteLedger::sweep(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  sweep_locked(now);
}

void WriteLedger::sweep_locked(TimePoint now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + sweep_interval;
  for (auto writer = writes_.begin(); writer != writes_.end();) {
    std::erase_if(writer->second,
                  [&](const auto& one) { return can_forget(one.second, *one.first.first, now); });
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
