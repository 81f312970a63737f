#pragma once
#include <optional>
#include <vector>

#include "bench/schedule.hpp"

namespace keelson::bench {

struct Latency {
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
};
BOOST_DESCRIBE_STRUCT(Latency, (), (p50_ms, p99_ms, max_ms))

/// Keeps account of which Pods have reached their final state, and how late each event was handled.
/// It takes its memory up front, so that none of it is counted as the controller's.
class Ledger {
 public:
  Ledger(std::size_t pods, std::size_t most_events);

  /// The first phase: revision 0 of every Pod, all due at `start`.
  void expect_list(TimePoint start);
  /// The previous phase must be complete.
  void expect(const Schedule& schedule);

  /// The work for this revision is done. Earlier events for the Pod that were merged into it count
  /// as handled now too, each from its own due time, so that falling behind cannot hide.
  void handled(std::size_t pod, std::uint64_t revision, TimePoint at);
  /// The cache shows the Pod at this revision with nothing left to do.
  void settled(std::size_t pod, std::uint64_t revision);

  /// How many Pods have yet to settle at their last revision.
  [[nodiscard]] std::size_t unsettled() const { return unsettled_; }
  [[nodiscard]] std::size_t events_handled() const { return delays_.size(); }
  [[nodiscard]] Latency latency();

 private:
  struct Account {
    std::uint64_t last = 0;
    std::optional<std::uint64_t> handled;
    bool settled = false;
  };

  std::vector<Account> accounts_;
  std::vector<Duration> delays_;
  Schedule schedule_;
  std::size_t unsettled_;
};

}  // namespace keelson::bench
