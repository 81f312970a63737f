#include "loops/certificate_signer/signer.hpp"

namespace keelson::loops::signer {
namespace {

using certificates::Filed;

struct Signer {
  std::shared_ptr<const Issuer> issuer;
  cloud::CallMetrics signings;
  cloud::CallMetrics calls;

  Task<Result<Next>> operator()(Filed filed, Context ctx) const {
    const TimePoint started = std::chrono::steady_clock::now();
    const auto request = pki::parse_request(filed.csr.spec.request.value);
    if (!request) {
      signings.record("unknown", "parse_error", started);
      co_return request.error().permanent();
    }
    const auto kind = metric_kind(certificates::gce_flow_of(filed.csr.spec, *request));
    auto issuance = co_await issuer->issue(&filed, &*request, ctx);
    if (!issuance) {
      signings.record(kind, "sign_error", started);
      co_return issuance.error().during("signing");
    }

    auto* const issued = std::get_if<Issued>(&*issuance);
    if (issued != nullptr) {
      status_of(filed)["certificate"] = to_json(Bytes{std::move(issued->certificate)});
    } else if (const auto* refused = std::get_if<Refused>(&*issuance)) {
      ctx.log().warning("refusing to sign", {{"why", refused->rule}});
      add_condition(filed, "Failed", "SignerValidationFailure", refused->rule);
    } else {
      co_return Next::idle();
    }

    const TimePoint sent = std::chrono::steady_clock::now();
    const auto stored = co_await store(std::move(filed), "status", ctx);
    calls.record_call("k8s.CertificateSigningRequests.updateStatus", stored, sent);
    if (!stored) {
      signings.record(kind, "update_error", started);
      co_return certificates::after_failed_store(stored.error(), "recording the outcome");
    }
    if (ctx.dry_run()) co_return Next::idle();
    signings.record(kind, issued != nullptr ? "signed" : "sign_error", started);
    if (issued != nullptr) ctx.log().info("signed", {{"subject", request->subject.common_name}});
    co_return Next::idle();
  }
};

}  // namespace

Controller install(Manager& manager, ControllerOptions options, std::vector<std::string> signers,
                   std::shared_ptr<const Issuer> issuer) {
  const Metrics& metrics = manager.options().metrics;
  const cloud::MetricNames names = issuer->metric_names();
  certificates::declare_signers(manager, rbac::sign, signers);
  return certificates::add_loop(
      manager, std::string{loop_name}, std::move(options),
      {.signers = std::move(signers), .standing = certificates::Standing::approved},
      Signer{.issuer = std::move(issuer),
             .signings = cloud::CallMetrics::of_signings(metrics, names),
             .calls = cloud::CallMetrics::of_calls(metrics, names)});
}

}  // namespace keelson::loops::signer
