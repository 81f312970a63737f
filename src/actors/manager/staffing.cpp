#include "actors/manager/staffing.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr double busy_share = 0.8;
constexpr double easy_share = 0.6;
constexpr std::chrono::seconds kept_after_load{1};
/// A blocked thread uses no CPU, so the only way to learn that it is still blocked is to stall
/// again.
constexpr std::chrono::seconds kept_after_stall{30};

}  // namespace

std::size_t Staffing::wanted(const Load& load, TimePoint now) {
  const auto threads = static_cast<double>(load.threads);
  if (load.stalled) {
    keep_until_ = now + kept_after_stall;
  } else if (load.cpus > easy_share * std::max(threads - 1, 1.0)) {
    keep_until_ = std::max(keep_until_, now + kept_after_load);
  }
  if (load.stalled || load.cpus > busy_share * threads) return std::min(most_, load.threads * 2);
  return now < keep_until_ || load.threads == 1 ? load.threads : load.threads - 1;
}

}  // namespace keelson::detail
