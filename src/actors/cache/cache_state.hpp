#pragma once
#include "actors/cache/informer.hpp"

namespace keelson::detail {

struct CacheState {
  CacheOptions options;
  std::vector<std::shared_ptr<Informer>> informers;
  std::vector<std::string> field_managers;  ///< Whose records of applies the entries keep.
  std::atomic<bool> started = false;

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
