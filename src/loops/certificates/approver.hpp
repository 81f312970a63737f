#pragma once
#include "cloud/call_metrics.hpp"
#include "loops/certificates/loop.hpp"

namespace keelson::loops::certificates {

/// Judges a pending request, which outlives the call. An error is never an approval: nothing is
/// written, and the request is judged again after a back-off.
using Judge = std::function<Task<Result<Verdict>>(const Csr*, Context)>;

/// Adds a loop that writes `judge`'s verdicts on the pending requests of these signers. It
/// says in an Event why one stays pending, unless it only lost a race to another writer.
Controller add_approver(Manager& manager, std::string name, ControllerOptions options,
                        std::vector<std::string> signers, Judge judge,
                        cloud::MetricNames names = cloud::MetricNames::conventional);

}  // namespace keelson::loops::certificates
