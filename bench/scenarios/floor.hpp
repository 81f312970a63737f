#pragma once
#include <keelson/cluster_config.hpp>

#include "bench/common/pod_mold.hpp"
#include "bench/common/schedule.hpp"
#include "bench/scenarios/report.hpp"

namespace keelson::bench {

/// Has the load server send the stream of these events, and does the least that any client must:
/// decrypts it, finds where each event ends and copies it.
[[nodiscard]] Floor measure_floor(const ClusterConfig& server, const Schedule& events,
                                  Encoding encoding);

}  // namespace keelson::bench
