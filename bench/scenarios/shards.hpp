#pragma once
#include "bench/scenarios/report.hpp"

namespace keelson::bench {

/// Replicas that divide their caches by namespace.
[[nodiscard]] Report run_shards(const Options& options);

}  // namespace keelson::bench
