#pragma once
#include <keelson/manager.hpp>
#include "cloud/call_metrics.hpp"
#include "loops/certificates/rules.hpp"

#include <cstdint>
#include <memory>
#include <string_view>

namespace keelson::loops::node_approver {

using certificates::Breach;
using certificates::CsrSpec;
using certificates::Verdict;

inline constexpr std::string_view loop_name = "node-certificate-approver";

inline constexpr std::string_view client_approval =
    "Auto approving kubelet client certificate after SubjectAccessReview.";

/// How far a policy got with a request, which metrics report if it goes no further.
enum class Stage : std::uint8_t { checking, reviewing, clearing_node };

/// One request before a policy. It outlives the policy's coroutine.
struct Hearing {
  const CsrSpec* spec = nullptr;
  pki::Request request;
  std::string_view kind = "unknown";  ///< The policy's name for this sort of request: a literal.
  Stage stage = Stage::checking;
};

/// A set of rules for kubelets' requests. It is called on the loop's strand.
class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  [[nodiscard]] virtual cloud::MetricNames metric_names() const {
    return cloud::MetricNames::conventional;
  }

  [[nodiscard]] virtual Task<Result<Verdict>> judge(Hearing* hearing, Context ctx) const = 0;
};

/// Whether RBAC lets the requester create this subresource of certificatesigningrequests.
[[nodiscard]] Task<Result<bool>> review(Hearing* hearing, std::string subresource, Context ctx);
/// The verdict when it does not.
[[nodiscard]] Verdict lacks_role(const Hearing& hearing, std::string_view subresource);

Controller install(Manager& manager, ControllerOptions options,
                   std::shared_ptr<const Policy> policy);

}  // namespace keelson::loops::node_approver
