#pragma once
#include <keelson/key.hpp>
#include <keelson/time.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {

inline constexpr std::size_t max_shards = 64;

/// What places a key in its shard.
enum class ShardBy : std::uint8_t {
  key,  ///< Its namespace and name. Every replica caches every object.
  /// Its namespace, or if it has none its name. The watches of `sharded` controllers then keep only
  /// the namespaces of the shards that the replica holds.
  ns,
};

/// Leader election on a Lease, which a client-go process can share.
/// It needs `lease_duration` > `renew_deadline` > 1.2 × `retry_period`.
struct ElectionOptions {
  std::string ns;        ///< Empty: the cluster configuration's default namespace.
  std::string name;      ///< The Lease. Empty: the manager's name.
  std::string identity;  ///< Empty: the host name and a random suffix.
  /// How long others wait after the last renewal they saw.
  Duration lease_duration = std::chrono::seconds{15};
  /// No write starts later than this after the last successful renewal was sent.
  Duration renew_deadline = std::chrono::seconds{10};
  Duration retry_period = std::chrono::seconds{2};
  /// Above 1, the keys of `sharded` controllers fall into this many shards, each with a Lease of
  /// its own, which the replicas spread among them. Only replicas with the same number as the
  /// leader work. At most `max_shards`.
  std::size_t shards = 1;
  ShardBy shard_by = ShardBy::key;  ///< Only replicas that agree with the leader work.
  /// A replica takes no more shards than this, even if the rest are then left undone: so that one
  /// that is alone does not cache more than its memory holds.
  std::size_t max_held_shards = max_shards;
};

/// The shard that a key falls into, from 0 to `shards` - 1. It is the same in every version.
[[nodiscard]] std::size_t shard_of(const Key& key, std::size_t shards);

/// The same for `ShardBy::ns`. Names that differ only in a running number take the shards in turn.
[[nodiscard]] std::size_t shard_of_namespace(std::string_view ns, std::size_t shards);

/// Every Lease that an election of this `name` and `shards` writes, the leader's first.
[[nodiscard]] std::vector<std::string> lease_names(const ElectionOptions& options);

}  // namespace keelson
