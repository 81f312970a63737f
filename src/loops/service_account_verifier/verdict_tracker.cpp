#include "loops/service_account_verifier/verdict_tracker.hpp"

namespace keelson::loops::verifier {

std::optional<Verdict> VerdictTracker::answered(const Claim& claim, const Result<bool>& permitted) {
  const auto inherited = inherited_.extract(claim.account);
  if (!permitted && announced_.find(claim) != nullptr) return std::nullopt;
  const bool was_published = !inherited.empty() && inherited.mapped() == claim.email;
  Verdict verdict{.claim = claim, .permitted = permitted ? *permitted : was_published};
  if (!announced_.record(verdict)) return std::nullopt;
  return verdict;
}

}  // namespace keelson::loops::verifier
