#include "bench/scenarios/latency_recorder.hpp"

#include <algorithm>

namespace keelson::bench {

void LatencyRecorder::expect_list(TimePoint start) { schedule_ = Schedule{}.starting(start); }

void LatencyRecorder::expect(const Schedule& schedule) {
  schedule_ = schedule;
  expected_ = schedule.events;
  delays_ = {};
  for (std::uint64_t event = schedule.first; event < schedule.end(); ++event) {
    Account& account = accounts_[pod_changed_by(event, accounts_.size())];
    account.last = static_cast<std::uint32_t>(event);
    if (std::exchange(account.settled, false)) ++unsettled_;
  }
}

void LatencyRecorder::handled(std::size_t pod, std::uint32_t revision, TimePoint at) {
  Account& account = accounts_.at(pod);
  const auto oldest = std::max<std::uint64_t>(schedule_.first, account.first_unhandled);
  if (revision < oldest) return;
  account.first_unhandled = revision + 1;
  for (std::uint64_t back = 0; back <= revision - oldest; back += accounts_.size()) {
    delays_.add(at - schedule_.due(revision - back));
  }
}

void LatencyRecorder::settled(std::size_t pod, std::uint32_t revision) {
  Account& account = accounts_.at(pod);
  if (revision == account.last && !std::exchange(account.settled, true)) --unsettled_;
}

}  // namespace keelson::bench
