#include "loops/node_syncer/node_record.hpp"

#include <algorithm>

namespace keelson::loops::syncer {

Step NodeRecord::plan(const workload_identity::Assessment& in_use,
                      const std::function<bool(const Claim&)>& permitted, const Timing& timing,
                      TimePoint now) {
  const Duration delay = timing.delay_removal ? timing.removal_delay : Duration{};
  for (auto& [claim, ends] : uses_) ends = ends.value_or(now + delay);
  for (const auto& [account, email] : in_use.grants) uses_[{account, email}].reset();
  std::erase_if(uses_, [&](const auto& use) {
    return (use.second && *use.second <= now) || !permitted(use.first);
  });

  // A first call with verdicts still to come would take accounts from Pods that have them. Each
  // verdict wakes the node, unless its Pod and its claim both go first.
  if (!last_call_ && !in_use.complete) return {.look_again = std::chrono::minutes{1}};

  Step step;
  const auto look_at = [&](TimePoint when) {
    step.look_again = std::min(step.look_again.value_or(Duration::max()), when - now);
  };
  Emails wanted;
  for (const auto& [claim, ends] : uses_) {
    wanted.insert(claim.email);
    if (ends) look_at(*ends);
  }
  const bool changed = accepted_ != wanted;
  if (!changed && wanted.empty()) return step;
  const Duration gap = changed ? timing.min_interval : timing.resend;
  const TimePoint first_call = wanted.empty() ? clear_at_ : now;
  if (const TimePoint due = last_call_ ? *last_call_ + gap : first_call; now < due) {
    look_at(due);
  } else {
    step.send = std::move(wanted);
  }
  return step;
}

void NodeRecord::called(std::optional<Emails> accepted, TimePoint now) {
  accepted_ = std::move(accepted);
  last_call_ = now;
}

bool NodeRecord::counts_on(const Key& account) const {
  const auto first = uses_.lower_bound({.account = account});
  return first != uses_.end() && first->first.account == account;
}

}  // namespace keelson::loops::syncer
