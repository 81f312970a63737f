#include "actors/manager/memory_warning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr double near_share = 0.8;
/// It warns again each time this much more is used, and is content at this much less.
constexpr double share_step = 0.05;
constexpr std::size_t named_watches = 3;

std::string in_mebibytes(std::uint64_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1U << 20U));
}

}  // namespace

Duration MemoryWarning::look(std::optional<MemoryUse> use,
                             const std::vector<WatchStatus>& watches) {
  const double share = use ? use->share() : 0;
  if (share < near_share - share_step) warned_at_ = 0;
  std::vector<WatchStatus> largest;
  if (share >= near_share || warned_at_ > 0) largest = watches;
  std::ranges::sort(largest, std::greater{}, &WatchStatus::bytes);
  largest.resize(std::min(largest.size(), named_watches));

  std::vector<std::string> sizes;
  for (const WatchStatus& watch : largest) {
    sizes.push_back(fmt::format("{}: {}", watch.name, in_mebibytes(watch.bytes)));
    named_[watch.name] =
        metrics_.gauge("keelson_memory_pressure_bytes",
                       "What one of the largest watches holds, while memory nears its limit.",
                       {{"watch", watch.name}});
  }
  for (const auto& [name, gauge] : named_) {
    const auto found = std::ranges::find(largest, name, &WatchStatus::name);
    gauge.set(found == largest.end() ? 0 : static_cast<double>(found->bytes));
  }
  if (!use) return std::chrono::seconds{10};

  metrics_.gauge("keelson_memory_limit_bytes", "The memory limit of the process's cgroup.")
      .set(static_cast<double>(use->limit));
  metrics_.gauge("keelson_memory_used_bytes", "What counts against it, less the cache of files.")
      .set(static_cast<double>(use->used));
  if (share >= std::max(near_share, warned_at_ + share_step)) {
    warned_at_ = share;
    log_.warning(
        "memory nears its limit: raise that, narrow the largest watches, or shard by namespace",
        {{"used", in_mebibytes(use->used)},
         {"limit", in_mebibytes(use->limit)},
         {"largest_watches", fmt::to_string(fmt::join(sizes, "; "))}});
  }
  // A list takes some 50 MiB a second. This looks before twice that could fill the room that is
  // left.
  constexpr double fastest_growth = 100 << 20;
  const double room = static_cast<double>(use->limit) * std::max(near_share - share, 0.0);
  const bool listing = std::ranges::count(watches, WatchPhase::listing, &WatchStatus::phase) > 0;
  const double seconds = std::clamp(room / fastest_growth, listing ? 0.02 : 0.2, 1.0);
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>{seconds});
}

}  // namespace keelson::detail
