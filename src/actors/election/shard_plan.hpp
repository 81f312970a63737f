#pragma once
#include "actors/election/lease_rules.hpp"
#include "actors/election/shard_names.hpp"

#include <map>
#include <string>
#include <vector>

namespace keelson::detail {

/// Who should hold each shard, given who does ("" for nobody). The counts differ by at most one,
/// and no fewer moves would achieve that. Replicas that see the same reach the same answer, and it
/// stays the same while they act on it. `replicas` is sorted, and has no repeats.
[[nodiscard]] std::vector<std::string> spread_shards(const std::vector<std::string>& replicas,
                                                     std::vector<std::string> holders);

/// How far this replica has a shard in hand.
enum class ShardPhase : std::uint8_t {
  none,
  working,
  draining,  ///< No reconcile starts, but some still run.
  drained,
};

/// What a replica brings to a round.
struct ReplicaState {
  std::vector<ShardPhase> phases;  ///< One for each shard.
  bool willing = false;            ///< Its caches are filled, and it is not stopping.
  bool renewal_due = false;
  bool impaired = false;  ///< It takes part only while no sound replica does.
};

struct ShardMove {
  enum class Verb : std::uint8_t {
    claim,      ///< Write this replica into the Lease, to take or renew it.
    remove,     ///< Delete the Lease: our own to release it, or one that has expired.
    hand_over,  ///< Start no more of the shard's reconciles.
    forfeit,    ///< The Lease is no longer ours: cancel them.
  };
  Verb verb = Verb::claim;
  Slot slot;
  bool operator==(const ShardMove&) const = default;
};

/// What one replica has seen of a sharded election's Leases, and what it should do about them. It
/// does no I/O. Each write that it asks for must be conditional on the Lease being as it was seen.
class ShardPlan {
 public:
  /// `options` has its names filled in.
  explicit ShardPlan(ElectionOptions options) : options_(std::move(options)) {}

  /// Takes a consistent list of all the election's Leases.
  void observe(const std::vector<Lease>& leases, TimePoint now);

  /// Whether the leader's Lease allows work with this replica's number of shards.
  [[nodiscard]] bool in_force() const { return in_force_; }
  /// Those that hold a seat, sorted.
  [[nodiscard]] std::vector<std::string> replicas(TimePoint now) const;
  [[nodiscard]] std::vector<ShardMove> moves(const ReplicaState& replica, TimePoint now) const;
  /// When another replica's Lease next expires, unless it is renewed.
  [[nodiscard]] TimePoint next_expiry(TimePoint after) const;
  /// Null if there was none.
  [[nodiscard]] const Lease* lease(Slot slot) const;

 private:
  enum class Claim : std::uint8_t { absent, expired, ours, theirs };
  struct Seen {
    Lease lease;
    LeaseView view;
  };

  [[nodiscard]] Claim claim_on(Slot slot, TimePoint now) const;
  /// The holders of the slots of one sort, with "" for each that is free.
  [[nodiscard]] std::vector<std::string> holders(Slot::Sort sort, TimePoint now) const;
  /// The seat that this replica has, or else one that it might take.
  [[nodiscard]] std::optional<Slot> seat(bool impaired, TimePoint now) const;
  void plan_shard(Slot shard, bool assigned, const ReplicaState& replica, TimePoint now,
                  std::vector<ShardMove>& moves) const;

  ElectionOptions options_;
  std::map<Slot, Seen> seen_;
  bool in_force_ = false;
};

}  // namespace keelson::detail
