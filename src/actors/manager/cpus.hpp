#pragma once
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

namespace keelson::detail {

/// The tightest CPU quota, rounded up, on the cgroups that `membership` (the text of
/// /proc/self/cgroup) names and their ancestors under `root`. Both cgroup versions are read.
[[nodiscard]] std::optional<std::size_t> cgroup_cpu_limit(const std::filesystem::path& root,
                                                          std::string_view membership);

}  // namespace keelson::detail
