#pragma once
#include "cloud/call_metrics.hpp"
#include "cloud/instance.hpp"
#include "cloud/service.hpp"

#include <optional>
#include <string>
#include <vector>

namespace keelson::cloud {

/// Compute Engine's REST API. Nothing here changes anything. It is a cheap shared handle.
///
/// Errors: `not_found` only when Compute itself says 404, or for a name that nothing can have;
/// `malformed`; those of `Service`.
class Compute {
 public:
  /// `base` ends in "/compute/v1", with or without "/projects/".
  Compute(const Endpoint& base, Tokens tokens, const Environment& environment);

  [[nodiscard]] Task<Result<std::vector<std::string>>> zones(std::string project) const;
  [[nodiscard]] Task<Result<Instance>> instance(InstanceRef vm) const;
  /// The public half of the signing key in the VM's TPM, as PEM. Empty if it has none.
  [[nodiscard]] Task<Result<std::string>> attestation_key(InstanceRef vm) const;
  /// Whether the group manages this VM. It reads no further pages once it knows.
  [[nodiscard]] Task<Result<bool>> manages(std::string project, Group group, InstanceId id) const;
  /// The URLs of the resources that refer to the VM, its instance groups among them.
  [[nodiscard]] Task<Result<std::vector<std::string>>> referrers(InstanceRef vm) const;

 private:
  Service service_;
  std::string v1_path_;
  std::string beta_path_;
  CallMetrics calls_;
};

/// `prefix` with each part added as one escaped segment, and the query that Google's APIs expect.
/// Errors: `not_found` for a part that is empty or only dots, and so would name something else.
[[nodiscard]] Result<std::string> api_target(std::string prefix,
                                             const std::vector<std::string>& parts);

}  // namespace keelson::cloud
