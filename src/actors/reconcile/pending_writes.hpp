#pragma once
#include "actors/cache/informer.hpp"
#include "actors/reconcile/own_write.hpp"

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

namespace keelson::detail {

/// The writes of one controller's keys that a cache may not show yet. Any thread may use it.
class PendingWrites {
 public:
  struct Pending {
    /// With no name, the write may have touched any object in the namespace.
    Key object;
    OwnWrite write;
    /// The object exists, but the server has confirmed that the watch's selector leaves it out.
    bool outside = false;
    TimePoint when;
    std::uint64_t relists = 0;  ///< The informer's count when this was recorded.

    /// Whether the informer's table can answer for this object.
    [[nodiscard]] bool shown_in(const Informer& informer, const Entry* entry) const;
  };

  /// An apply that was sent: sending it again is idle while the object stays at this version.
  struct Applied {
    std::size_t request_hash = 0;
    std::string uid;
    std::string version;
  };

  void record(const Key& writer, const Informer& informer, Pending pending);
  [[nodiscard]] bool has_writes(const Key& writer) const;
  /// What this key wrote in a namespace (or all), or to just one object if `where` has a name.
  [[nodiscard]] std::vector<Pending> pending(const Key& writer, const Informer& informer,
                                             const Key& where) const;

  /// `slot` tells apart the applies to one object: their subresource and field manager.
  void remember_apply(const Informer& informer, const Key& object, const std::string& slot,
                      Applied applied);
  [[nodiscard]] bool repeats_apply(const Informer& informer, const Entry& live,
                                   const std::string& slot, std::size_t request_hash) const;

  /// Forgets what the caches have caught up with.
  void sweep(TimePoint now);

  /// \name Writes that the loop never hears of
  /// If a cache or a mailbox skips both a write and its undoing, nothing seems to have changed, and
  /// nothing would wake the key that wrote.
  /// @{

  /// Whether this key wrote a version between the two of a merged change.
  [[nodiscard]] bool wrote_within(const Key& writer, const Informer& informer,
                                  const Change& change) const;
  /// The keys with a write that a cache may have skipped, since the last call.
  [[nodiscard]] std::set<Key> take_overtaken();
  /// @}

 private:
  using Place = std::pair<const Informer*, Key>;
  void sweep_locked(TimePoint now);

  mutable std::mutex mutex_;
  std::unordered_map<Key, std::map<Place, Pending>> writes_;
  std::map<std::pair<Place, std::string>, Applied> applies_;
  std::set<Key> overtaken_;
  TimePoint next_sweep_;
  TimePoint next_apply_sweep_;
};

}  // namespace keelson::detail
