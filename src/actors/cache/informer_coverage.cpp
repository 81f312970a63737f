#include "actors/cache/informer.hpp"

#include <algorithm>

/// \file
/// Which namespaces an informer has, as they are selected and as shards come and go.

namespace keelson::detail {

void Informer::add_partition(const std::string& ns, bool selected) {
  std::shared_ptr<Partition>& partition = partitions_[ns];
  if (partition) return;
  partition = std::make_shared<Partition>();
  partition->ns = ns;
  partition->selected = selected;
}

void Informer::divide(std::size_t shards) {
  require_unfrozen();
  if (kept_whole_) return;
  const std::scoped_lock lock{mutex_};
  shards_ = shards;
  shards_held_.resize(shards);
}

std::vector<std::shared_ptr<Partition>> Informer::partitions() const {
  std::vector<std::shared_ptr<Partition>> all;
  const std::scoped_lock lock{mutex_};
  all.reserve(partitions_.size());
  for (const auto& one : partitions_) all.push_back(one.second);
  return all;
}

std::shared_ptr<const Partition> Informer::partition_of(std::string_view ns) const {
  std::unique_lock lock{mutex_, std::defer_lock};
  if (selecting_) lock.lock();
  const auto& [first_ns, first] = *partitions_.begin();
  if (ns.empty() || (first_ns.empty() && !selecting_)) return first;
  const auto found = partitions_.find(ns);
  return found == partitions_.end() ? nullptr : found->second;
}

bool Informer::has_nothing_to_watch(const Partition& partition) const {
  if (!resource_) return false;
  const bool first = &partition == partitions_.begin()->second.get();
  return resource_->namespaced ? selecting_ && first : !first;
}

bool Informer::is_unused(const Partition& partition) const {
  const std::scoped_lock lock{mutex_};
  return has_nothing_to_watch(partition);
}

void Informer::select_namespaces(const std::set<std::string>& selected) {
  {
    const std::scoped_lock lock{mutex_};
    selection_known_ = true;
    std::erase_if(partitions_, [&](const auto& one) {
      return one.second->selected && !selected.contains(one.first);
    });
    for (const std::string& ns : selected) {
      const auto& among = watch_.namespaces;
      if ((among.empty() || std::ranges::binary_search(among, ns)) &&
          (!resource_ || resource_->namespaced))
        add_partition(ns, true);
    }
  }
  partitions_changed_ = true;
  attention_.open();
  signal_progress();
}

void Informer::hold_shards(ShardMoments began) {
  if (shards_ == 1) return;
  {
    const std::scoped_lock lock{mutex_};
    if (began == shards_held_) return;
    shards_held_ = std::move(began);
    last_shard_taken_ = std::max(last_shard_taken_, std::ranges::max(shards_held_));
  }
  for (const auto& partition : partitions()) ask_to_tend(*partition);
  signal_progress();
}

Informer::Shards Informer::shards_in(const Partition& partition, Moment since) const {
  Shards shards;
  for (std::size_t shard = 0; shard < shards_held_.size(); ++shard) {
    const Moment held = shards_held_[shard];
    shards.wanted[shard] = held != Moment{};
    shards.listed[shard] = held != Moment{} && shard < partition.listed_at.size() &&
                           partition.listed_at[shard] > std::max(held, since);
  }
  if (partition.ns.empty()) return shards;
  const ShardSet own = ShardSet{}.set(shard_of_namespace(partition.ns, shards_));
  return {shards.wanted & own, shards.listed & own};
}

Informer::Shards Informer::shards_of(const Partition& partition) const {
  const std::scoped_lock lock{mutex_};
  return shards_in(partition, {});
}

void Informer::report_listed(Partition& partition, ShardSet shards, Moment began) {
  {
    const std::scoped_lock lock{mutex_};
    partition.listed_at.resize(shards_);
    for (std::size_t shard = 0; shard < shards_; ++shard) {
      if (shards[shard]) partition.listed_at[shard] = began;
    }
  }
  ask_to_tend(partition);
  signal_progress();
}

bool Informer::is_complete(const Partition& partition, std::string_view ns, Moment since) const {
  if (partition.phase == WatchPhase::absent && watch_.optional && partition.table.size() == 0)
    return true;
  if (partition.selected && (!partition.synced || partition.refused)) return false;
  if (!is_divided()) return true;
  const ShardSet listed = shards_in(partition, since).listed;
  return ns.empty() ? listed.count() == shards_ : listed[shard_of_namespace(ns, shards_)];
}

bool Informer::holds(std::string_view ns, Moment since) const {
  if (!selecting_ && shards_ == 1) return true;
  const auto partition = partition_of(ns);
  const std::scoped_lock lock{mutex_};
  if (!resource_ || !resource_->namespaced) return true;
  return partition && is_complete(*partition, ns, since);
}

std::set<std::string> Informer::gaps(const std::string& ns, Moment since) const {
  if (!ns.empty() || (!selecting_ && shards_ == 1))
    return holds(ns, since) ? std::set<std::string>{} : std::set{ns};
  std::set<std::string> found;
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, partition] : partitions_) {
    if (resource_ && !has_nothing_to_watch(*partition) && !is_complete(*partition, name, since))
      found.insert(name);
  }
  return found;
}

bool Informer::is_joining(std::string_view ns) const {
  if (!selecting_) return false;
  const auto joins = [](const auto& one) {
    return one.second->selected && !one.second->synced && !one.second->failure;
  };
  const std::scoped_lock lock{mutex_};
  if (ns.empty()) return std::ranges::any_of(partitions_, joins);
  const auto found = partitions_.find(ns);
  return found != partitions_.end() && joins(*found);
}

bool Informer::has_listed(const ShardMoments& shards) const {
  const std::scoped_lock lock{mutex_};
  if (!is_divided()) return true;
  ShardSet awaited;
  for (std::size_t shard = 0; shard < shards_; ++shard) {
    if (shards[shard] == Moment{}) continue;
    // A loop may hear of a shard before the cache does.
    if (shards[shard] > last_shard_taken_) return false;
    awaited[shard] = shards[shard] == shards_held_[shard];
  }
  return std::ranges::all_of(partitions_, [&](const auto& one) {
    const Partition& partition = *one.second;
    const auto [wanted, listed] = shards_in(partition, {});
    return (awaited & wanted & ~listed).none() || has_nothing_to_watch(partition) ||
           partition.phase == WatchPhase::absent || partition.is_set_aside();
  });
}

std::map<std::string, std::size_t> Informer::namespaces() const {
  std::map<std::string, std::size_t> all;
  for (const auto& partition : partitions()) all.merge(partition->table.namespaces());
  return all;
}

}  // namespace keelson::detail
