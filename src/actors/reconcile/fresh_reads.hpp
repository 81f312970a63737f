#pragma once
#include "actors/reconcile/reconcile_scope.hpp"

/// \file
/// Reads that are never older than the reading key's own writes, or than its Lease.

namespace keelson::detail {

/// Where a read may go when the cache cannot answer.
enum class Reach : std::uint8_t {
  cache_only,    ///< Nowhere: it gives null.
  within_watch,  ///< The server, through the watch's selectors.
  anywhere,      ///< The server, even for an object that the key's write took out of the watch.
};

[[nodiscard]] Task<Result<Ref<Entry>>> find_fresh(const ReconcileScope* scope,
                                                  std::shared_ptr<Informer> informer, Key key,
                                                  Reach reach);
[[nodiscard]] Task<Result<std::vector<Ref<Entry>>>> list_fresh(const ReconcileScope* scope,
                                                               std::shared_ptr<Informer> informer,
                                                               Query query);
/// What no watch can answer, from the server. With a `name`, only that object.
[[nodiscard]] Task<Result<std::vector<Ref<Entry>>>> list_uncached(const ReconcileScope* scope,
                                                                  Kind kind, Query query,
                                                                  std::string name = {});

}  // namespace keelson::detail
