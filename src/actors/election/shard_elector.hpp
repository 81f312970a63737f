#pragma once
#include <keelson/client.hpp>
#include "actors/election/election_state.hpp"

#include <set>

namespace keelson::detail {

/// Takes this replica's part of the shards, keeps it and gives it up: the I/O around a `ShardPlan`.
/// Each round lists the election's Leases, and makes the moves that the plan then asks for.
class ShardElector {
 public:
  struct Setup {
    ElectionOptions election;  ///< With its names filled in.
    std::shared_ptr<ElectionState> election_state;
    /// How long reconciles may hold up a shard's handover before they are cancelled.
    Duration grace_period{};
    /// That of its sharded loops. It takes no seat while they are starting or unable.
    std::function<Fitness()> fitness;
    /// Opening it starts a round at once.
    Gate nudge;
  };

  ShardElector(const Client& client, Setup setup);

  /// Returns after `leave`. If it is cancelled, its Leases are left to expire.
  [[nodiscard]] Task<Result<void>> run();
  /// Gives up the seat at once, and each shard when its reconciles have ended.
  void leave();
  /// Makes the next round the last. A shard that has not drained by then is left to expire.
  void leave_now();

 private:
  struct Held {
    std::shared_ptr<Term> term;              ///< Null if the shard is not held.
    TimePoint cancel_at = TimePoint::max();  ///< While it is being handed over.
    Gauge gauge;
  };

  Task<Result<void>> keep();
  Task<Result<void>> round(bool renewal_due);
  Task<Result<void>> claim(Slot slot, TimePoint asked);
  Task<Result<void>> remove(Slot slot);
  /// A Lease that is in the way and never listed would otherwise be a silent deadlock.
  Task<void> check_label(Key lease);

  void review_terms();
  void hand_over(std::size_t shard);
  void forfeit(std::size_t shard, std::string_view why);
  void drop(std::size_t shard);
  void publish();
  void complain(const Error& error);
  [[nodiscard]] std::vector<ShardPhase> phases() const;
  /// When a term next needs looking at.
  [[nodiscard]] TimePoint next_deadline() const;

  Setup setup_;
  Client client_;
  std::shared_ptr<Clock> clock_;
  Logger log_;
  Gauge replicas_;
  Counter lost_;
  ShardPlan plan_;
  std::vector<Held> held_;
  std::atomic<bool> leaving_ = false;
  std::atomic<bool> hurried_ = false;
  bool warm_ = false;
  bool impaired_ = false;
  bool changed_ = false;                ///< A term has begun, closed or ended since `publish`.
  std::vector<std::size_t> announced_;  ///< The shards that the log last named.
  std::set<std::string> complaints_;    ///< Logged since the last renewal that met no trouble.
  bool troubled_ = false;
  std::set<Slot> out_of_reach_;  ///< Left from a larger number of shards, and not ours to delete.
};

/// Deletes what an election's shards left behind, once it has none. A failure is only logged.
[[nodiscard]] Task<Result<void>> remove_shard_leases(Client client, ElectionOptions election);

}  // namespace keelson::detail
