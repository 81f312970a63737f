#include "loops/node_certificate_approver/approver.hpp"
#include <keelson/kinds/authorization.hpp>
#include "loops/certificates/approver.hpp"

#include <fmt/format.h>

namespace keelson::loops::node_approver {
namespace {

/// Roles may be bound a little after the process starts, so early refusals are counted apart.
constexpr std::chrono::minutes startup_period{5};

/// The `status` label. Empty for a failed lookup, which is not counted, and for a decision, which
/// is counted once it is stored.
std::string_view metric_status(const Result<Verdict>& verdict, Stage stage, bool starting) {
  if (!verdict) {
    if (stage == Stage::reviewing) return starting ? "sar_error_at_startup" : "sar_error";
    return stage == Stage::clearing_node ? "pre_approve_hook_error" : "";
  }
  switch (verdict->outcome) {
    case Verdict::Outcome::approve:
    case Verdict::Outcome::deny: return "";
    case Verdict::Outcome::wait: return starting ? "sar_reject_at_startup" : "sar_reject";
    case Verdict::Outcome::ignore: break;
  }
  return "ignore";
}

struct CountingJudge {
  std::shared_ptr<const Policy> policy;
  cloud::CallMetrics approvals;
  TimePoint installed;

  Task<Result<Verdict>> operator()(const certificates::Csr* csr, Context ctx) const {
    const TimePoint started = std::chrono::steady_clock::now();
    auto request = pki::parse_request(csr->spec.request.value);
    if (!request) {
      approvals.record("unknown", "parse_error", started);
      co_return request.error().permanent();
    }
    Hearing hearing{.spec = &csr->spec, .request = std::move(*request)};
    auto verdict = co_await policy->judge(&hearing, ctx);
    const bool starting = ctx.clock()->now() - installed < startup_period;
    if (const auto status = metric_status(verdict, hearing.stage, starting); !status.empty()) {
      approvals.record(status == "ignore" ? "unknown" : hearing.kind, status, started);
    }
    if (verdict) verdict->kind = hearing.kind;
    co_return verdict;
  }
};

}  // namespace

Task<Result<bool>> review(Hearing* hearing, std::string subresource, Context ctx) {
  hearing->stage = Stage::reviewing;
  const CsrSpec& requester = *hearing->spec;
  SubjectAccessReview question;
  question.spec = {
      .resource_attributes = ResourceAttributes{.verb = "create",
                                                .group = "certificates.k8s.io",
                                                .resource = "certificatesigningrequests",
                                                .subresource = subresource},
      .user = requester.username,
      .uid = requester.uid,
      .groups = requester.groups,
      .extra = requester.extra};
  const Client client = ctx.client();
  const auto answer = co_await client.create(question);
  if (!answer) co_return answer.error().during("reviewing the requester's access");
  if (!answer->status.allowed) {
    ctx.log().debug("the requester lacks the role",
                    {{"user", requester.username}, {"subresource", std::move(subresource)}});
  }
  co_return answer->status.allowed;
}

Verdict lacks_role(const Hearing& hearing, std::string_view subresource) {
  return Verdict::wait(
      fmt::format("{0} may not create certificatesigningrequests/{1}: bind the ClusterRole "
                  "system:certificates.k8s.io:certificatesigningrequests:{1} if it should",
                  hearing.spec->username, subresource));
}

Controller install(Manager& manager, ControllerOptions options,
                   std::shared_ptr<const Policy> policy) {
  const cloud::MetricNames names = policy->metric_names();
  manager.may<SubjectAccessReview>({rbac::create});
  return certificates::add_approver(
      manager, std::string{loop_name}, std::move(options),
      {std::string{certificates::kubelet_client_signer},
       std::string{certificates::kubelet_serving_signer}},
      CountingJudge{.policy = std::move(policy),
                    .approvals = cloud::CallMetrics::of_approvals(manager.options().metrics, names),
                    .installed = manager.options().clock->now()},
      names);
}

}  // namespace keelson::loops::node_approver
