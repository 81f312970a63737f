#include "actors/manager/staffing.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

/// Whether the threads can do no more. One alone never waits for another, so it must be fuller.
bool are_full(double threads, double cpus) { return cpus > (0.85 * threads) + 0.1; }

/// Passing work between threads costs about a third of it, so threads less busy than this get no
/// more done than fewer would. That is so when one actor, such as a watcher, is the bottleneck.
constexpr double useful_share = 2.0 / 3;
constexpr std::chrono::milliseconds kept_on_trial{250};
constexpr std::chrono::seconds between_trials{3};
/// A blocked thread uses no CPU, so only another stall could tell that it is still blocked.
constexpr std::chrono::seconds kept_after_stall{30};

}  // namespace

std::size_t Staffing::wanted(const Load& load, TimePoint now) {
  const auto threads = static_cast<double>(load.threads);
  const bool grow = load.stalled || (are_full(threads, load.cpus) && now >= next_trial_);
  if (load.stalled) keep_until_ = now + kept_after_stall;
  if (load.cpus > useful_share * threads) keep_until_ = std::max(keep_until_, now + kept_on_trial);
  if (grow) return std::min(most_, load.threads * 2);
  if (load.threads == 1 || now < keep_until_) return load.threads;
  if (are_full(threads - 1, load.cpus)) next_trial_ = now + between_trials;
  return load.threads - 1;
}

}  // namespace keelson::detail
