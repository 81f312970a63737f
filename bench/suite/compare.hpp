#pragma once
#include <functional>

#include "bench/suite/plan.hpp"

namespace keelson::bench {

/// Measures keelson and kube-controller-manager on one throwaway control plane, for the plan's
/// parts `pods`, `idle` and `csr`. While the two idle, `meanwhile` is called until it returns false
/// or little of the wait is left.
///
/// Returns false, having measured nothing, if kube-controller-manager is not installed.
[[nodiscard]] bool compare_with_peer(const Plan& plan, Results& results,
                                     const std::function<bool()>& meanwhile);

}  // namespace keelson::bench
