#pragma once
#include <keelson/election.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

/// \file
/// What a sharded election stores in the cluster. Replicas of different versions must agree on it.

namespace keelson::detail {

/// On every Lease of a sharded election.
inline constexpr const char* election_label = "keelson.dev/election";
/// The name of the leader's Lease, or if that is too long for a label, its start and its hash.
[[nodiscard]] std::string election_label_value(std::string_view election);

/// How the keys are shared out. Only replicas that agree on it may work at once.
struct Sharding {
  std::size_t count = 1;
  ShardBy by = ShardBy::key;  ///< Always `key` for one shard.

  [[nodiscard]] static Sharding of(const ElectionOptions& options);
  [[nodiscard]] static std::optional<Sharding> parse(std::string_view text);
  /// "12", or "12 by namespace", which a replica that knows only numbers takes for a change.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::size_t shard_of(const Key& key) const;
  bool operator==(const Sharding&) const = default;
};

/// On the leader's Lease: the `Sharding` in force, or `changing_shards`. None means 1.
inline constexpr const char* shards_annotation = "keelson.dev/shards";
inline constexpr const char* changing_shards = "changing";
/// The leader that wrote that, since one that knows nothing of shards leaves annotations alone.
inline constexpr const char* shards_author_annotation = "keelson.dev/shards-set-by";

/// On the leader's Lease or a seat: its holder, while some of that one's watches are refused.
inline constexpr const char* impaired_annotation = "keelson.dev/impaired";
/// On the Lease of such a leader: a replica whose watches all work.
inline constexpr const char* successor_annotation = "keelson.dev/successor";

/// One of the Leases beside the leader's. There are as many of each sort as there are shards.
struct Slot {
  enum class Sort : std::uint8_t {
    shard,
    seat,  ///< Its holder is a replica that wants a part of the shards.
  };
  Sort sort = Sort::shard;
  std::size_t index = 0;
  auto operator<=>(const Slot&) const = default;
};

/// "keelson-shard-0" or "keelson-replica-0".
[[nodiscard]] std::string slot_name(std::string_view election, Slot slot);
[[nodiscard]] std::optional<Slot> slot_named(std::string_view election, std::string_view name);

}  // namespace keelson::detail
