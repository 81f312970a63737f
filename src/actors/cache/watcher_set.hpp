#pragma once
#include "actors/cache/informer.hpp"

namespace keelson::detail {

/// On the informer's strand: runs a watcher for each of its partitions, as they come and go, until
/// it is cancelled. Errors: `cancelled`, and `failed` if a watcher throws.
[[nodiscard]] Task<Result<void>> run_watchers(Informer* informer, WatcherMeans means);

}  // namespace keelson::detail
