#pragma once
#include <keelson/cluster_config.hpp>

namespace keelson::wire {

/// `ClusterConfig::discover`, for a Pod whose service account is mounted at `secrets`.
[[nodiscard]] Result<ClusterConfig> discover_cluster(const ClusterChoice& choice,
                                                     const std::filesystem::path& secrets);

}  // namespace keelson::wire
