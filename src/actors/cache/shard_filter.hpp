#pragma once
#include "actors/cache/shard_set.hpp"

#include <algorithm>

namespace keelson::detail {

/// Decides what a watcher of a divided informer does with each object. It does no I/O.
///
/// A gained shard is listed beside the watch, which goes on for the others. Its events are held
/// back meanwhile. Afterwards, those that the list was ahead of are passed over.
class ShardFilter {
 public:
  enum class Action : std::uint8_t { store, hold_back, pass_over };

  ShardFilter() = default;
  explicit ShardFilter(std::size_t shards) : listed_version_(shards) {}

  /// Whether there is anything to filter.
  [[nodiscard]] bool divides() const { return listed_version_.size() > 1; }
  [[nodiscard]] bool is_in(std::string_view ns, const ShardSet& shards) const {
    return !divides() || ns.empty() || shards[shard_of_namespace(ns, listed_version_.size())];
  }

  [[nodiscard]] Action for_event(std::string_view ns, std::uint64_t version) const {
    if (!divides() || ns.empty()) return Action::store;
    const std::size_t shard = shard_of_namespace(ns, listed_version_.size());
    if (gaining[shard]) return Action::hold_back;
    const bool in_the_list = listed_version_[shard] > 0 && version <= listed_version_[shard];
    return kept[shard] && !in_the_list ? Action::store : Action::pass_over;
  }

  /// Whether the table rests on a list that a watch at this version has yet to reach. If that watch
  /// may have missed a restore, there is no telling whether the two share a history.
  [[nodiscard]] bool is_ahead_of(std::uint64_t version) const {
    return gaining.any() || (divides() && std::ranges::max(listed_version_) > version);
  }

  /// The watcher's own list has replaced the table.
  void relisted(ShardSet shards) {
    kept = shards;
    std::ranges::fill(listed_version_, 0);
  }
  /// The list of `gaining` is complete.
  void gained(std::uint64_t version) {
    for (std::size_t shard = 0; shard < listed_version_.size(); ++shard) {
      if (gaining[shard]) listed_version_[shard] = version;
    }
    kept |= std::exchange(gaining, {});
  }

  ShardSet kept;
  ShardSet gaining;

 private:
  std::vector<std::uint64_t> listed_version_;
};

}  // namespace keelson::detail
