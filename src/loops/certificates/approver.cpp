#include "loops/certificates/approver.hpp"

namespace keelson::loops::certificates {
namespace {

struct Approver {
  Judge judge;
  cloud::CallMetrics calls;

  Task<Result<Next>> decide(Filed filed, Context ctx) const {
    const auto verdict = co_await judge(&filed.csr, ctx);
    if (!verdict) co_return verdict.error();
    if (verdict->outcome == Verdict::Outcome::ignore) co_return Next::idle();
    if (verdict->outcome == Verdict::Outcome::wait) co_return Next::retry();

    const bool approved = verdict->outcome == Verdict::Outcome::approve;
    LogFields fields{{"user", filed.csr.spec.username}};
    if (!approved) fields.push_back({"why", verdict->message});
    add_condition(filed, approved ? "Approved" : "Denied", approved ? "AutoApproved" : "AutoDenied",
                  verdict->message);
    const TimePoint started = std::chrono::steady_clock::now();
    const auto stored = co_await store(std::move(filed), "approval", ctx);
    calls.record_call("k8s.CertificateSigningRequests.updateApproval", stored, started);
    if (!stored) co_return after_failed_store(stored.error(), "recording the decision");
    if (!ctx.dry_run()) ctx.log().info(approved ? "approved" : "denied", std::move(fields));
    co_return Next::idle();
  }
};

}  // namespace

Controller add_approver(Manager& manager, std::string name, ControllerOptions options,
                        std::vector<std::string> signers, Judge judge, cloud::MetricNames names) {
  Approver approver{.judge = std::move(judge),
                    .calls = cloud::CallMetrics::of_calls(manager.options().metrics, names)};
  return add_loop(manager, std::move(name), std::move(options),
                  {.signers = std::move(signers), .standing = Standing::pending},
                  [approver = std::move(approver)](Filed filed, Context ctx) {
                    return approver.decide(std::move(filed), std::move(ctx));
                  });
}

}  // namespace keelson::loops::certificates
