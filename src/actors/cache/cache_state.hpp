#pragma once
#include "actors/cache/informer.hpp"

namespace keelson::detail {

/// What the copies of a `Cache` share. Threads: one declares; once it is frozen, any may read.
struct CacheState {
  CacheOptions options;
  Informers informers;
  /// On those made by `watch`, whose stores anyone may be reading. Loops hold the others.
  std::vector<Subscription> shared;
  std::vector<std::string> field_managers;  ///< Whose records of applies the entries keep.
  std::atomic<bool> started = false;

  /// The informer for these objects, made if there is none. Throws once the cache is frozen.
  std::shared_ptr<Informer> informer_for(Kind kind, Watch what);
  [[nodiscard]] bool is_shared(const Informer& informer) const;
  /// From here on, nothing more may be declared.
  void freeze();
};

/// The runtime's way into a `Cache` and its stores.
struct CacheAccess {
  [[nodiscard]] static CacheState& state(const Cache& cache) { return *cache.state_; }
  [[nodiscard]] static const std::shared_ptr<Informer>& informer(const EntryStore& store) {
    return store.informer_;
  }
  [[nodiscard]] static EntryStore store(std::shared_ptr<Informer> informer) {
    return EntryStore{std::move(informer)};
  }
};

}  // namespace keelson::detail
