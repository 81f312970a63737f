#pragma once
#include "actors/cache/watcher.hpp"

namespace keelson::detail {

/// What a consistent list showed of the objects that one watcher follows.
struct ListSummary {
  std::optional<std::uint64_t> version;  ///< The list's. Empty if versions are not numbers.
  std::uint64_t newest = 0;              ///< The highest of its objects' versions.
  std::optional<std::size_t> objects;    ///< Empty if it was not read to its end.

  /// Whether a table with every change up to `table_version` is as new as the list.
  ///
  /// A quiet kind's watch never reaches the list's own version, which other kinds move on. But once
  /// it has the newest object it has them all, and can only be behind by deletions.
  [[nodiscard]] bool reached_by(std::uint64_t table_version, std::size_t table_objects) const {
    return version &&
           (table_version >= *version || (table_version >= newest && objects == table_objects));
  }
};

/// If `bring_up_to_date` has asked, checks that the watcher has caught up with the server. One that
/// does not get there is made to list again. Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> catch_up(Informer* informer, Partition* partition,
                                          Watcher* watcher, const ClientCore* client);

/// Waits until each of these that has synced holds all that the server did at
/// `since`. Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> bring_up_to_date(Informers informers, Moment since);

/// Waits until those of these that are divided have listed each shard since its moment.
/// Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> wait_for_shards(Informers informers, ShardMoments shards);

}  // namespace keelson::detail
