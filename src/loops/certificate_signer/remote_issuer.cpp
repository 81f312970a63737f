#include "loops/certificate_signer/remote_issuer.hpp"
#include "pki/authority.hpp"

namespace keelson::loops::signer {
namespace {

struct SignerReply {
  CertificateSigningRequestStatus status;
};
BOOST_DESCRIBE_STRUCT(SignerReply, (), (status))

Result<Issuance> issuance_in(std::string_view body) {
  auto reply = from_text<SignerReply>(body);
  if (!reply) return reply.error();
  std::string& certificate = reply->status.certificate.value;
  if (!pki::is_certificate_chain(certificate)) {
    return Error{Errc::malformed, "the reply holds no PEM certificate"};
  }
  return Issuance{Issued{std::move(certificate)}};
}

class RemoteIssuer final : public Issuer {
 public:
  RemoteIssuer(cloud::Webhook service, Metrics metrics)
      : service_(std::move(service)), calls_(cloud::CallMetrics::of_calls(std::move(metrics))) {}

  [[nodiscard]] cloud::MetricNames metric_names() const override {
    return cloud::MetricNames::original;
  }

  Task<Result<Issuance>> issue(const certificates::Filed* filed, const pki::Request* /*request*/,
                               Context ctx) const override {
    JsonObject body = filed->whole.as_object();
    body["apiVersion"] = certificates::Csr::api_version;
    body["kind"] = certificates::Csr::kind;

    const TimePoint started = std::chrono::steady_clock::now();
    auto issuance = co_await call(to_text(std::move(body)), ctx);
    if (issuance.is(Errc::cancelled) || issuance.is(Errc::not_leader)) co_return issuance;
    calls_.record_call("container.webhook.Sign", issuance, started);
    if (!issuance) {
      ctx.event(filed->csr, EventType::warning, "SigningError",
                "error while calling GKE: " + issuance.error().text());
    }
    co_return issuance;
  }

 private:
  Task<Result<Issuance>> call(std::string body, Context ctx) const {
    const auto written = co_await service_.write(std::move(body), ctx);
    if (!written) co_return written.error();
    const std::optional<std::string>& answer = *written;
    if (!answer) co_return Issuance{NotSent{}};
    co_return co_await ctx.offload([&] { return issuance_in(*answer); });
  }

  cloud::Webhook service_;
  cloud::CallMetrics calls_;
};

}  // namespace

std::vector<std::string> remote_signers() {
  return {"",
          "kubernetes.io/legacy-unknown",
          std::string{certificates::client_signer},
          std::string{certificates::kubelet_client_signer},
          std::string{certificates::kubelet_serving_signer},
          std::string{certificates::istiod_signer},
          std::string{certificates::oidc_signer}};
}

std::shared_ptr<const Issuer> remote_issuer(cloud::Webhook service, Metrics metrics) {
  return std::make_shared<const RemoteIssuer>(std::move(service), std::move(metrics));
}

}  // namespace keelson::loops::signer
