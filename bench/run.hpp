#pragma once
#include "bench/report.hpp"

namespace keelson::bench {

/// Runs a scenario in this process against a server in another, with progress on stderr. Throws if
/// a final state is missed, or a cached Pod differs from the one that was served.
[[nodiscard]] Report run_scenario(const Options& options);

}  // namespace keelson::bench
