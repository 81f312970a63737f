#include "loops/workload_identity/verdicts.hpp"
#include <keelson/object.hpp>

namespace keelson::loops::workload_identity {

bool VerdictTable::record(const Verdict& verdict) {
  if (verdict.claim.email.empty()) return latest_.erase(verdict.claim.account) > 0;
  return std::exchange(latest_[verdict.claim.account], verdict) != verdict;
}

const Verdict* VerdictTable::find(const Claim& claim) const {
  const auto found = latest_.find(claim.account);
  return found != latest_.end() && found->second.claim == claim ? &found->second : nullptr;
}

Assessment VerdictTable::assess(const std::vector<Claim>& claims) const {
  Assessment assessment;
  for (const Claim& claim : claims) {
    if (claim.email.empty()) continue;
    const Verdict* verdict = find(claim);
    if (verdict == nullptr) {
      assessment.complete = false;
    } else if (verdict->permitted) {
      assessment.grants.emplace(claim.account, claim.email);
    }
  }
  return assessment;
}

std::string encode_grants(const Grants& grants) {
  StringMap pairs;
  for (const auto& [account, email] : grants) pairs.emplace(account.text(), email);
  return to_text(to_json(pairs));
}

Grants decode_grants(std::string_view text) {
  Grants grants;
  const auto pairs = parse_json(text);
  if (!pairs || !pairs->is_object()) return grants;
  for (const auto& pair : pairs->get_object()) {
    const std::string name{pair.key()};
    const std::size_t slash = name.find('/');
    if (slash == std::string::npos || !pair.value().is_string()) continue;
    grants.emplace(Key{name.substr(0, slash), name.substr(slash + 1)}, pair.value().get_string());
  }
  return grants;
}

}  // namespace keelson::loops::workload_identity
