#include "actors/manager/cpus.hpp"

#include <keelson/manager.hpp>

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <thread>

namespace keelson {
namespace {

std::string bytes_or_nothing(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream{file}.rdbuf();
  return bytes.str();
}

/// From "quota period". No limit is spelled "max" or -1.
std::optional<std::size_t> quota_in(const std::string& text) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::istringstream{text} >> quota >> period) || quota <= 0 || period <= 0)
    return std::nullopt;
  return static_cast<std::size_t>((quota + period - 1) / period);
}

}  // namespace

std::optional<std::size_t> detail::cgroup_cpu_limit(const std::filesystem::path& root,
                                                    std::string_view membership) {
  std::optional<std::size_t> tightest;
  std::istringstream lines{std::string{membership}};
  for (std::string line; std::getline(lines, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":cpu,") == std::string::npos &&
        line.find(":cpu:") == std::string::npos)
      continue;
    const std::filesystem::path own = line.substr(std::min(line.find('/'), line.size()));
    for (auto group = own.relative_path();; group = group.parent_path()) {
      const auto quota =
          quota_in(unified ? bytes_or_nothing(root / group / "cpu.max")
                           : bytes_or_nothing(root / "cpu" / group / "cpu.cfs_quota_us") + ' ' +
                                 bytes_or_nothing(root / "cpu" / group / "cpu.cfs_period_us"));
      if (quota) tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

std::size_t usable_cpus() {
  std::size_t cpus = std::thread::hardware_concurrency();
  if (cpu_set_t allowed{}; ::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cpus = static_cast<std::size_t>(CPU_COUNT(&allowed));
  }
  const auto limit =
      detail::cgroup_cpu_limit("/sys/fs/cgroup", bytes_or_nothing("/proc/self/cgroup"));
  return std::max<std::size_t>(1, std::min(cpus, limit.value_or(cpus)));
}

}  // namespace keelson
