#include "loops/certificates/approver.hpp"

namespace keelson::loops::certificates {
namespace {

struct Approver {
  Judge judge;
  cloud::CallMetrics approvals;
  cloud::CallMetrics calls;

  Task<Result<Next>> operator()(Filed filed, Context ctx) const {
    ObjectRef request = ref_of(filed.csr);
    auto next = co_await decide(std::move(filed), ctx);
    if (!next && !next.is(Errc::cancelled) && !next.is(Errc::not_leader)) {
      ctx.event({.regarding = std::move(request),
                 .type = EventType::warning,
                 .reason = "ApprovalError",
                 .note = next.error().text()});
    }
    co_return next;
  }

  Task<Result<Next>> decide(Filed filed, Context ctx) const {
    const TimePoint started = std::chrono::steady_clock::now();
    const auto verdict = co_await judge(&filed.csr, ctx);
    if (!verdict) co_return verdict.error();
    if (verdict->outcome == Verdict::Outcome::ignore) {
      ctx.event(filed.csr, EventType::normal, "LeftPending", verdict->message);
      co_return Next::idle();
    }
    if (verdict->outcome == Verdict::Outcome::wait) {
      ctx.event(filed.csr, EventType::warning, "RequesterNotAllowed", verdict->message);
      co_return Next::retry();
    }

    const bool approved = verdict->outcome == Verdict::Outcome::approve;
    LogFields fields{{"user", filed.csr.spec.username}};
    if (!approved) fields.push_back({"why", verdict->message});
    add_condition(filed, approved ? "Approved" : "Denied", approved ? "AutoApproved" : "AutoDenied",
                  verdict->message);
    const TimePoint sent = std::chrono::steady_clock::now();
    const auto stored = co_await store(std::move(filed), "approval", ctx);
    calls.record_call("k8s.CertificateSigningRequests.updateApproval", stored, sent);
    if (!verdict->kind.empty() && !ctx.dry_run()) {
      const std::string_view decision = approved ? "approve" : "deny";
      approvals.record(verdict->kind, stored ? decision : "update_error", started);
    }
    if (!stored) co_return after_failed_store(stored.error(), "recording the decision");
    if (!ctx.dry_run()) ctx.log().info(approved ? "approved" : "denied", std::move(fields));
    co_return Next::idle();
  }
};

}  // namespace

Controller add_approver(Manager& manager, std::string name, ControllerOptions options,
                        std::vector<std::string> signers, Judge judge, cloud::MetricNames names) {
  const Metrics& metrics = manager.options().metrics;
  declare_events(manager);
  return add_loop(manager, std::move(name), std::move(options),
                  {.signers = std::move(signers), .standing = Standing::pending},
                  Approver{.judge = std::move(judge),
                           .approvals = cloud::CallMetrics::of_approvals(metrics, names),
                           .calls = cloud::CallMetrics::of_calls(metrics, names)});
}

}  // namespace keelson::loops::certificates
