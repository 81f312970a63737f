#pragma once
#include <keelson/result.hpp>
#include "loops/workload_identity/verdicts.hpp"

#include <optional>

namespace keelson::loops::verifier {

using workload_identity::Claim;
using workload_identity::Grants;
using workload_identity::Verdict;

/// Turns the authorizer's answers into verdicts.
class VerdictTracker {
 public:
  /// `published` is what the last process left in the ConfigMap.
  explicit VerdictTracker(Grants published) : inherited_(std::move(published)) {}

  /// The verdict to announce, if this changes anything. When the call failed, an earlier verdict on
  /// the same claim stands; on an account's first attempt, so does an inherited grant.
  [[nodiscard]] std::optional<Verdict> answered(const Claim& claim, const Result<bool>& permitted);

 private:
  Grants inherited_;
  workload_identity::VerdictTable announced_;
};

}  // namespace keelson::loops::verifier
