#pragma once
#include "actors/controller/work_queue.hpp"
#include "actors/election/election_state.hpp"

#include <unordered_map>

namespace keelson::detail {

/// Which keys of one sharded controller are this replica's to reconcile. Only its strand uses it.
///
/// A shard counts from when the controller's caches have caught up with its term, until that
/// closes.
class KeyShare {
 public:
  using Parked = std::unordered_map<Key, Cause>;

  explicit KeyShare(Sharding sharding = {}) : sharding_(sharding), shards_(sharding.count) {}

  /// Takes in the replica's terms, and gives those that are new.
  [[nodiscard]] Terms update(const Terms& terms);
  /// Starts on those of these terms that still stand, and gives their shards.
  [[nodiscard]] ShardSet start(const Terms& terms);
  [[nodiscard]] ShardSet working() const { return working_; }
  [[nodiscard]] bool is_in(const Key& key, ShardSet among) const {
    return among[sharding_.shard_of(key)];
  }

  /// The term that the key's reconcile has entered, or null if none may start.
  [[nodiscard]] std::shared_ptr<Term> enter(const Key& key) const;

  /// Keeps a key until its shard is next started on.
  void park(Key key, Cause cause);
  [[nodiscard]] Parked unpark(ShardSet shards);

 private:
  struct Part {
    std::shared_ptr<Term> term;
    Parked parked;
  };
  Sharding sharding_;
  std::vector<Part> shards_;
  ShardSet working_;
};

}  // namespace keelson::detail
