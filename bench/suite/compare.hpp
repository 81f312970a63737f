#pragma once
#include <functional>

#include "bench/suite/plan.hpp"

namespace keelson::bench {

struct CompareHooks {
  /// Hears of each part once its runs are all in the results.
  std::function<void(Part)> finished;
  /// Called while the two idle, until it returns false or little of the wait is left.
  std::function<bool()> meanwhile;
};

/// Measures keelson and kube-controller-manager on one throwaway control plane, for the plan's
/// parts `pods`, `idle` and `csr`. Returns false, having measured nothing, if the latter is not
/// installed.
[[nodiscard]] bool compare_with_peer(const Plan& plan, Results& results, const CompareHooks& hooks);

}  // namespace keelson::bench
