#pragma once
#include <keelson/key.hpp>

#include <map>
#include <string>
#include <vector>

/// \file
/// Which Google service account each Kubernetes one may act as. None of it does I/O.

namespace keelson::loops::workload_identity {

/// A ServiceAccount and the Google service account that its annotation names.
struct Claim {
  Key account;
  std::string email;  ///< Empty: the account is gone, or claims nothing.
  auto operator<=>(const Claim&) const = default;
};

/// The verifier's word on a claim. One that could not be checked is not permitted.
struct Verdict {
  Claim claim;
  bool permitted = false;
  bool operator==(const Verdict&) const = default;
};

/// Permitted claims: each ServiceAccount's Google service account.
using Grants = std::map<Key, std::string>;

struct Assessment {
  Grants grants;
  bool complete = true;  ///< Every claim has had a verdict.
};

/// The latest verdict for each ServiceAccount. Each actor keeps a table of its own.
class VerdictTable {
 public:
  /// Whether this is news.
  bool record(const Verdict& verdict);
  /// Null unless the latest verdict is about this very claim, so that a grant ends the moment its
  /// annotation changes.
  [[nodiscard]] const Verdict* find(const Claim& claim) const;
  [[nodiscard]] Assessment assess(const std::vector<Claim>& claims) const;

 private:
  std::map<Key, Verdict> latest_;
};

/// {"namespace/name":"email"}, compact and with sorted keys, so that equal sets are equal bytes.
[[nodiscard]] std::string encode_grants(const Grants& grants);
/// Passes over whatever is not such a pair.
[[nodiscard]] Grants decode_grants(std::string_view text);

}  // namespace keelson::loops::workload_identity
