#include "bench/ledger.hpp"

#include <algorithm>
#include <cmath>

namespace keelson::bench {

Ledger::Ledger(std::size_t pods, std::size_t most_events)
    : accounts_(pods), delays_(std::max(pods, most_events)), unsettled_(pods) {
  delays_.clear();
}

void Ledger::expect_list(TimePoint start) {
  schedule_ = {.first = 0, .start_ns = nanoseconds_of(start)};
}

void Ledger::expect(const Schedule& schedule) {
  schedule_ = schedule;
  delays_.clear();
  for (std::uint64_t event = schedule.first; event < schedule.end(); ++event) {
    Account& account = accounts_[pod_changed_by(event, accounts_.size())];
    account.last = event;
    if (std::exchange(account.settled, false)) ++unsettled_;
  }
}

void Ledger::handled(std::size_t pod, std::uint64_t revision, TimePoint at) {
  Account& account = accounts_.at(pod);
  const std::uint64_t oldest =
      std::max(schedule_.first, account.handled ? *account.handled + 1 : 0);
  if (revision < oldest) return;
  account.handled = revision;
  for (std::uint64_t back = 0; back <= revision - oldest; back += accounts_.size()) {
    delays_.push_back(at - schedule_.due(revision - back));
  }
}

void Ledger::settled(std::size_t pod, std::uint64_t revision) {
  Account& account = accounts_.at(pod);
  if (revision == account.last && !std::exchange(account.settled, true)) --unsettled_;
}

Latency Ledger::latency() {
  if (delays_.empty()) return {};
  std::ranges::sort(delays_);
  const auto at = [&](double share) {
    const auto rank =
        static_cast<std::size_t>(std::ceil(share * static_cast<double>(delays_.size())));
    return std::chrono::duration<double, std::milli>{delays_[rank - 1]}.count();
  };
  return {.p50_ms = at(0.5), .p99_ms = at(0.99), .max_ms = at(1)};
}

}  // namespace keelson::bench
