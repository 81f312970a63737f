#include "actors/election/shard_plan.hpp"

#include <algorithm>
#include <utility>

namespace keelson::detail {
namespace {

/// How many shards each replica should hold. The odd ones stay with those that have them.
std::map<std::string, std::size_t> shard_quotas(const std::vector<std::string>& replicas,
                                                const std::vector<std::string>& holders) {
  const std::size_t least = holders.size() / replicas.size();
  std::size_t odd = holders.size() % replicas.size();
  std::map<std::string, std::size_t> quotas;
  for (const bool has_more : {true, false}) {
    for (const std::string& replica : replicas) {
      if (std::cmp_greater(std::ranges::count(holders, replica), least) != has_more) continue;
      quotas[replica] = least + (odd > 0 ? 1 : 0);
      if (odd > 0) --odd;
    }
  }
  return quotas;
}

}  // namespace

std::vector<std::string> spread_shards(const std::vector<std::string>& replicas,
                                       std::vector<std::string> holders) {
  if (replicas.empty()) return std::vector<std::string>(holders.size());
  auto room = shard_quotas(replicas, holders);
  for (std::string& holder : holders) {
    if (const auto kept = room.find(holder); kept != room.end() && kept->second > 0) {
      --kept->second;
    } else {
      holder.clear();
    }
  }
  auto taker = room.begin();
  for (std::string& holder : holders) {
    if (!holder.empty()) continue;
    while (taker->second == 0) ++taker;
    holder = taker->first;
    --taker->second;
  }
  return holders;
}

void ShardPlan::observe(const std::vector<Lease>& leases, TimePoint now) {
  auto before = std::exchange(seen_, {});
  in_force_ = false;
  for (const Lease& lease : leases) {
    if (lease.metadata.name == options_.name) {
      in_force_ = shards_in_force(lease) == Sharding::of(options_);
    } else if (const auto slot = slot_named(options_.name, lease.metadata.name)) {
      LeaseView& view = before[*slot].view;
      view.observe(lease.spec, now);
      seen_[*slot] = {lease, view};
    }
  }
}

const Lease* ShardPlan::lease(Slot slot) const {
  const auto found = seen_.find(slot);
  return found == seen_.end() ? nullptr : &found->second.lease;
}

ShardPlan::Claim ShardPlan::claim_on(Slot slot, TimePoint now) const {
  const auto found = seen_.find(slot);
  if (found == seen_.end()) return Claim::absent;
  const LeaseView& view = found->second.view;
  if (view.record().holder_identity == options_.identity) return Claim::ours;
  return now >= view.free_from(options_) ? Claim::expired : Claim::theirs;
}

std::vector<std::string> ShardPlan::holders(Slot::Sort sort, TimePoint now) const {
  std::vector<std::string> names(options_.shards);
  for (const auto& [slot, seen] : seen_) {
    if (slot.sort == sort && slot.index < names.size() && claim_on(slot, now) != Claim::expired)
      names[slot.index] = seen.lease.spec.holder_identity;
  }
  return names;
}

std::vector<std::string> ShardPlan::replicas(TimePoint now) const {
  std::vector<std::string> seated = holders(Slot::Sort::seat, now);
  std::erase(seated, "");
  std::ranges::sort(seated);
  seated.erase(std::ranges::unique(seated).begin(), seated.end());
  return seated;
}

std::optional<Slot> ShardPlan::seat(bool impaired, TimePoint now) const {
  const std::vector<std::string> seated = holders(Slot::Sort::seat, now);
  std::optional<Slot> of_impaired;
  for (std::size_t index = 0; index < seated.size(); ++index) {
    if (seated[index].empty() || seated[index] == options_.identity) continue;
    const Slot slot{Slot::Sort::seat, index};
    if (holder_is_impaired(*lease(slot))) {
      of_impaired = slot;
    } else if (impaired) {
      return std::nullopt;
    }
  }
  // Replicas that start together look from different places, so that they seldom collide.
  const std::size_t first = shard_of({.name = options_.identity}, seated.size());
  for (const std::string& wanted : {options_.identity, std::string{}}) {
    for (std::size_t step = 0; step < seated.size(); ++step) {
      const std::size_t index = (first + step) % seated.size();
      if (seated[index] == wanted) return Slot{Slot::Sort::seat, index};
    }
  }
  return impaired ? std::nullopt : of_impaired;
}

void ShardPlan::plan_shard(Slot shard, bool assigned, const ReplicaState& replica, TimePoint now,
                           std::vector<ShardMove>& moves) const {
  using Verb = ShardMove::Verb;
  const ShardPhase phase = replica.phases[shard.index];
  const Claim held = claim_on(shard, now);
  if (phase == ShardPhase::none) {
    if (assigned && held != Claim::theirs) moves.push_back({Verb::claim, shard});
  } else if (held != Claim::ours) {
    moves.push_back({Verb::forfeit, shard});
  } else if (phase == ShardPhase::drained) {
    moves.push_back({Verb::remove, shard});
  } else {
    if (phase == ShardPhase::working && !assigned) moves.push_back({Verb::hand_over, shard});
    if (replica.renewal_due && in_force_) moves.push_back({Verb::claim, shard});
  }
}

std::vector<ShardMove> ShardPlan::moves(const ReplicaState& replica, TimePoint now) const {
  std::vector<ShardMove> moves;
  const auto ours = replica.willing && in_force_ ? seat(replica.impaired, now) : std::nullopt;
  const bool taking_part = ours.has_value();
  std::vector<Slot> in_use;
  if (ours) {
    in_use.push_back(*ours);
    if (replica.renewal_due || claim_on(*ours, now) != Claim::ours)
      moves.push_back({ShardMove::Verb::claim, *ours});
  }
  const auto wanted = spread_shards(replicas(now), holders(Slot::Sort::shard, now));
  std::size_t in_hand = replica.phases.size() - static_cast<std::size_t>(std::ranges::count(
                                                    replica.phases, ShardPhase::none));
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const Slot shard{Slot::Sort::shard, index};
    const bool assigned =
        taking_part && wanted[index] == options_.identity &&
        (replica.phases[index] != ShardPhase::none || ++in_hand <= options_.max_held_shards);
    plan_shard(shard, assigned, replica, now, moves);
    if (assigned || replica.phases[index] != ShardPhase::none) in_use.push_back(shard);
  }
  // An expired Lease goes even if it is for another to take, who may not have watched it as long.
  for (const auto& [slot, seen] : seen_) {
    const Claim held = claim_on(slot, now);
    const bool left_over = held == Claim::ours || (held == Claim::expired && in_force_);
    if (left_over && std::ranges::count(in_use, slot) == 0)
      moves.push_back({ShardMove::Verb::remove, slot});
  }
  return moves;
}

TimePoint ShardPlan::next_expiry(TimePoint after) const {
  TimePoint next = TimePoint::max();
  for (const auto& [slot, seen] : seen_) {
    if (const TimePoint expiry = seen.view.free_from(options_); expiry > after)
      next = std::min(next, expiry);
  }
  return next;
}

}  // namespace keelson::detail
