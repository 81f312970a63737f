#pragma once
#include "actors/cache/informer.hpp"
#include "actors/reconcile/own_write.hpp"

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

namespace keelson::detail {

/// An object as one informer holds it.
using Place = std::pair<std::shared_ptr<const Informer>, Key>;

/// The writes of one controller's keys that a cache may not show yet. Threads: any.
class PendingWrites {
 public:
  struct Pending {
    /// With no name, the write may have touched any object in the namespace.
    Key object;
    OwnWrite write;
    /// The object exists, but the server has confirmed that the watch's selector leaves it out.
    bool outside = false;
    TimePoint when;

    /// Whether the informer's table can answer for this object.
    [[nodiscard]] bool shown_in(const Informer& informer, const Entry* entry) const;
  };

  void record(const Key& writer, std::shared_ptr<const Informer> informer, Pending pending);
  [[nodiscard]] bool has_writes(const Key& writer) const;
  /// What this key wrote in a namespace (or all), or to just one object if `where` has a name.
  [[nodiscard]] std::vector<Pending> pending(const Key& writer,
                                             const std::shared_ptr<const Informer>& informer,
                                             const Key& where) const;
  /// Forgets what the caches have caught up with.
  void sweep(TimePoint now);

 private:
  void sweep_locked(TimePoint now);

  mutable std::mutex mutex_;
  std::unordered_map<Key, std::map<Place, Pending>> writes_;
  TimePoint next_sweep_;
};

/// The writes that a loop has yet to hear of from the watches that wake it. If a relist, a merge
/// or a restore of etcd skips both a write and its undoing, nothing seems to have changed, and
/// nothing else would wake the key that wrote. Threads: any.
class UnheardWrites {
 public:
  explicit UnheardWrites(Readers reader) : reader_(reader) {}

  void record(const Key& writer, std::shared_ptr<const Informer> informer,
              const PendingWrites::Pending& pending);
  /// The loop's predicates are seeing this change. Gives the keys whose writes it skips.
  [[nodiscard]] std::vector<Key> hear(const Informer& informer, const Change& change);
  /// Gives the keys whose writes no change will tell of.
  [[nodiscard]] std::set<Key> sweep(TimePoint now);

 private:
  struct Unheard {
    Key writer;
    Place place;
    std::string version;       ///< Empty for a deletion, or if the reply did not say.
    std::string deleted_uid;   ///< Empty if it is not known.
    std::uint64_t checks = 0;  ///< Its partition's, when it was written.
    TimePoint when;
  };
  enum class Fate : std::uint8_t { awaited, settled, skipped };
  [[nodiscard]] Fate fate_of(const Unheard& write, TimePoint now) const;

  Readers reader_;
  std::mutex mutex_;
  std::unordered_multimap<std::size_t, Unheard> writes_;  // By the hash of the object's key.
  std::set<Key> skipped_;
};

}  // namespace keelson::detail
