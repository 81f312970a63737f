#pragma once
#include "actors/cache/entry_table.hpp"
#include "actors/cache/shard_set.hpp"

#include <atomic>

namespace keelson::detail {

/// The part of an informer that one watcher keeps up: a namespace, or all of them.
struct Partition {
  std::string ns;
  bool selected = false;  ///< It is there for as long as its namespace has the right labels.
  EntryTable table;
  /// The table holds every change up to this version. 0 if versions are not numbers.
  std::atomic<std::uint64_t> version = 0;
  /// How often the table has been listed or compared with the server, rather than follow events.
  std::atomic<std::uint64_t> checks = 0;
  std::atomic<std::size_t> staged_bytes = 0;  ///< Of the new entries of a list under way.
  std::atomic<TimePoint> contact = std::chrono::steady_clock::now();
  /// It may have to catch up, or have shards to list or forget.
  std::atomic<bool> needs_tending = false;
  /// The table holds no list: there has been none, or the kind has gone since.
  std::atomic<bool> vacant = true;

  // Only the watcher writes these, under the informer's mutex.
  WatchPhase phase = WatchPhase::listing;
  bool synced = false;
  bool refused = false;
  bool awaits_conversion = false;
  std::optional<Error> failure;
  /// The table has all that the server had at this moment.
  Moment up_to_date_at{};
  ShardMoments listed_at;  ///< When the list began that brought each shard, if they are divided.

  /// A selected namespace that cannot be listed, as when its RoleBinding is missing, holds up no
  /// other.
  [[nodiscard]] bool is_set_aside() const { return selected && (refused || (failure && !synced)); }
};

/// A list under way. Readers keep the old set until it is complete.
struct StagedList {
  EntrySet entries;
  std::vector<Ref<Entry>> order;  ///< As they came, those that a stream has since replaced too.
  Moment began{};
  ShardSet shards;  ///< Those that it keeps, if they are divided.
};

}  // namespace keelson::detail
