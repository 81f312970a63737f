#pragma once
#include <keelson/cache.hpp>
#include "loops/workload_identity/verdicts.hpp"

namespace keelson::loops::workload_identity {

inline constexpr const char* email_pointer =
    "/metadata/annotations/iam.gke.io~1gcp-service-account";

/// The one watch of ServiceAccounts, which keeps only their metadata.
[[nodiscard]] inline Watch account_watch() {
  return {.metadata_only = true, .pointers = {email_pointer}};
}

[[nodiscard]] inline std::string_view claimed_email(const Ref<Entry>& account) {
  return account ? account->field(email_pointer).value_or("") : "";
}

[[nodiscard]] inline Claim claim_of(const EntryStore& accounts, const Key& account) {
  return {.account = account, .email = std::string{claimed_email(accounts.entry(account))}};
}

[[nodiscard]] inline bool changes_claim(const Change& change) {
  return claimed_email(change.before) != claimed_email(change.after);
}

}  // namespace keelson::loops::workload_identity
