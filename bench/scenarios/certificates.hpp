#pragma once
#include "bench/scenarios/report.hpp"

namespace keelson::bench {

/// Their names must all fit in one ClusterRole.
inline constexpr std::size_t most_requests_on_a_cluster = 10'000;

/// The csr scenario: the `keelson` program approves and signs kubelets' requests.
[[nodiscard]] Report run_certificates(const Options& options);

}  // namespace keelson::bench
