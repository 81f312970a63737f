#include "actors/manager/cgroups.hpp"

#include <keelson/manager.hpp>

#include <sched.h>
#include <unistd.h>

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

/// 0 for "max".
std::uint64_t number_at_start(const std::string& text) {
  std::uint64_t number = 0;
  std::istringstream{text} >> number;
  return number;
}

/// From the "name value" lines of memory.stat.
std::uint64_t statistic_in(const std::string& text, const std::string& name) {
  const std::size_t line = ('\n' + text).find('\n' + name + ' ');
  return line == std::string::npos ? 0 : number_at_start(text.substr(line + name.size()));
}

struct Cgroup {
  std::filesystem::path folder;
  bool unified = false;
};

/// Those that may limit one resource: the process's own and their ancestors.
std::vector<Cgroup> cgroups_for(const std::string& controller, const std::filesystem::path& root,
                                std::string_view membership) {
  std::vector<Cgroup> groups;
  std::istringstream lines{std::string{membership}};
  for (std::string line; std::getline(lines, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(':' + controller + ',') == std::string::npos &&
        line.find(':' + controller + ':') == std::string::npos)
      continue;
    const std::filesystem::path own = line.substr(std::min(line.find('/'), line.size()));
    for (auto group = own.relative_path();; group = group.parent_path()) {
      groups.push_back({(unified ? root : root / controller) / group, unified});
      if (group.empty()) break;
    }
  }
  return groups;
}

}  // namespace

std::optional<std::size_t> detail::cgroup_cpu_limit(const std::filesystem::path& root,
                                                    std::string_view membership) {
  std::optional<std::size_t> tightest;
  for (const auto& [folder, unified] : cgroups_for("cpu", root, membership)) {
    const auto quota = quota_in(unified ? bytes_or_nothing(folder / "cpu.max")
                                        : bytes_or_nothing(folder / "cpu.cfs_quota_us") + ' ' +
                                              bytes_or_nothing(folder / "cpu.cfs_period_us"));
    if (quota) tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

std::optional<detail::MemoryUse> detail::cgroup_memory(const std::filesystem::path& root,
                                                       std::string_view membership,
                                                       std::uint64_t resident) {
  constexpr std::uint64_t unlimited = std::uint64_t{1} << 62U;  // As version 1 says it, or above.
  std::optional<MemoryUse> nearest;
  for (const auto& [folder, unified] : cgroups_for("memory", root, membership)) {
    const std::uint64_t limit = number_at_start(
        bytes_or_nothing(folder / (unified ? "memory.max" : "memory.limit_in_bytes")));
    if (limit == 0 || limit >= unlimited) continue;
    const std::uint64_t charged = number_at_start(
        bytes_or_nothing(folder / (unified ? "memory.current" : "memory.usage_in_bytes")));
    const std::string statistics = bytes_or_nothing(folder / "memory.stat");
    const std::string prefix = unified ? "" : "total_";
    const std::uint64_t files = statistic_in(statistics, prefix + "inactive_file") +
                                statistic_in(statistics, prefix + "active_file");
    const MemoryUse use{std::max(resident, charged - std::min(charged, files)), limit};
    if (!nearest || use.share() > nearest->share()) nearest = use;
  }
  return nearest;
}

std::optional<detail::MemoryUse> detail::own_memory() {
  std::uint64_t size = 0;
  std::uint64_t resident = 0;
  std::uint64_t of_files = 0;
  std::ifstream{"/proc/self/statm"} >> size >> resident >> of_files;
  return cgroup_memory("/sys/fs/cgroup", bytes_or_nothing("/proc/self/cgroup"),
                       (resident - of_files) * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)));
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
