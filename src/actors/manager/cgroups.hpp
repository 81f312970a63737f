#pragma once
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace keelson::detail {

/// The tightest CPU quota, rounded up, on the cgroups that `membership` (the text of
/// /proc/self/cgroup) names and their ancestors under `root`. Both cgroup versions are read.
[[nodiscard]] std::optional<std::size_t> cgroup_cpu_limit(const std::filesystem::path& root,
                                                          std::string_view membership);

struct MemoryUse {
  std::uint64_t used = 0;
  std::uint64_t limit = 0;

  [[nodiscard]] double share() const {
    return static_cast<double>(used) / static_cast<double>(limit);
  }
};

/// Likewise, of the cgroup that is nearest to its memory limit. Files' pages are not counted, since
/// the kernel gives those up first; but no less is used than the process's own `resident` bytes.
[[nodiscard]] std::optional<MemoryUse> cgroup_memory(const std::filesystem::path& root,
                                                     std::string_view membership,
                                                     std::uint64_t resident);
/// The same for this process, now.
[[nodiscard]] std::optional<MemoryUse> own_memory();

}  // namespace keelson::detail
