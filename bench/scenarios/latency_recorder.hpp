#pragma once
#include <vector>

#include "bench/common/latency.hpp"
#include "bench/common/schedule.hpp"

namespace keelson::bench {

/// Keeps account of which Pods have reached their final state, and how late each event was handled.
/// It takes its memory up front, so that none is counted as what a list added.
class LatencyRecorder {
 public:
  explicit LatencyRecorder(std::size_t pods) : accounts_(pods), unsettled_(pods), expected_(pods) {}

  /// The first phase: revision 0 of every Pod, all due at `start`.
  void expect_list(TimePoint start);
  /// The previous phase must be complete.
  void expect(const Schedule& schedule);

  /// The work for this revision is done. Earlier events for the Pod that were merged into it count
  /// as handled now too, each from its own due time, so that falling behind cannot hide.
  void handled(std::size_t pod, std::uint32_t revision, TimePoint at);
  /// The cache shows the Pod at this revision with nothing left to do.
  void settled(std::size_t pod, std::uint32_t revision);

  /// How many Pods have yet to settle at their last revision.
  [[nodiscard]] std::size_t unsettled() const { return unsettled_; }
  [[nodiscard]] std::uint64_t expected() const { return expected_; }
  [[nodiscard]] const Delays& delays() const { return delays_; }
  [[nodiscard]] bool complete() const { return unsettled_ == 0 && delays_.count() == expected_; }

 private:
  struct Account {
    std::uint32_t last = 0;
    std::uint32_t first_unhandled = 0;
    bool settled = false;
  };

  std::vector<Account> accounts_;
  Delays delays_;
  Schedule schedule_;
  std::size_t unsettled_;
  std::uint64_t expected_;
};

}  // namespace keelson::bench
