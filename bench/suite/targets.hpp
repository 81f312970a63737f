#pragma once
#include <deque>

#include "bench/suite/plan.hpp"

namespace keelson::bench {

/// The runs of scenarios that a plan needs, each in a new process. Variants take turns, so that a
/// machine whose speed drifts favours none.
class ScenarioQueue {
 public:
  explicit ScenarioQueue(const Plan& plan);

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] bool holds(Part part) const {
    return std::ranges::find(runs_, part, &Run::part) != runs_.end();
  }
  /// Whether the next takes no latency, which even an idle API server's work could disturb.
  [[nodiscard]] bool next_tolerates_company() const;
  [[nodiscard]] ScenarioRun run_next();

 private:
  struct Run {
    Part part;
    Variant variant;
    std::string arguments;
    bool takes_latency = false;
  };
  std::deque<Run> runs_;
  std::string pods_from_;
};

}  // namespace keelson::bench
