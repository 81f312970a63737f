#pragma once
#include <keelson/predicate.hpp>
#include "actors/cache/informer.hpp"
#include "actors/controller/work_queue.hpp"

#include <variant>

namespace keelson::detail {

/// One watch that a controller listens to, and what its changes mean.
struct Source {
  enum class Role : std::uint8_t { primary, owned, mapped, read };
  std::shared_ptr<Informer> informer;
  Role role = Role::primary;
  Predicate predicate;
  Mapper mapper;
  bool shard_local = false;  ///< As in its `Watch`.
};

/// A change from the source with this number: its index, unless it is a dynamic one.
struct Routed {
  std::size_t source = 0;
  Change change;
  bool before_was_read = false;  ///< A reconcile of this controller saw `change.before`.
};

/// A request from outside Kubernetes.
struct Wake {
  Key key;
  Cause cause;
};

/// The concurrency limit has changed.
struct Resize {};

/// The replica has gained or is losing a shard.
struct Reshard {};

/// Changes that wake its keys may have been missed.
struct Resync {};

using LoopMessage = std::variant<Routed, Wake, Resize, Reshard, Resync>;

/// Folds `later` into `earlier` where that loses nothing.
bool absorb(LoopMessage& earlier, LoopMessage& later);

/// The keys that a change wakes. `primary` is the controller's own kind, if it has one.
[[nodiscard]] std::vector<Key> keys_for(const Source& source, const Change& change,
                                        const Resource* primary);

/// For people: "Pod default/web-1 was deleted".
[[nodiscard]] std::string describe_change(const Source& source, const Change& change);

}  // namespace keelson::detail
