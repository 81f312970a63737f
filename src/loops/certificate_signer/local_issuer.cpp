#include "loops/certificate_signer/local_issuer.hpp"
#include "loops/certificate_signer/terms.hpp"

namespace keelson::loops::signer {
namespace {

/// A scrape looks at the files, so that a new CA shows before any request has come.
std::shared_ptr<void> export_expiry(const Authorities& authorities, const ManagerOptions& manager) {
  return manager.metrics.before_render(
      [authorities, metrics = manager.metrics, clock = manager.clock] {
        for (const auto& [signer, files] : authorities) {
          const WallTime expiry = files->current(clock->wall_time()).not_after();
          metrics
              .gauge("keelson_ca_expiry_timestamp_seconds",
                     "When the CA that signs for a signer expires, in seconds since 1970.",
                     {{"signer", signer}})
              .set(std::chrono::duration<double>{expiry.time_since_epoch()}.count());
        }
      });
}

class LocalIssuer final : public Issuer {
 public:
  LocalIssuer(Authorities authorities, Duration lifetime, const ManagerOptions& manager)
      : authorities_(std::move(authorities)),
        lifetime_(lifetime),
        expiry_(export_expiry(authorities_, manager)) {}

  Task<Result<Issuance>> issue(const certificates::Filed* filed, const pki::Request* request,
                               Context ctx) const override {
    const certificates::CsrSpec& spec = filed->csr.spec;
    if (auto breach = certificates::signer_breach(spec, *request)) {
      co_return Issuance{Refused{std::move(*breach)}};
    }
    AuthorityFiles& files = *authorities_.at(spec.signer_name);
    const WallTime now = ctx.clock()->wall_time();
    auto certificate = co_await ctx.offload(
        [&] { return files.current(now).issue(*request, terms_for(spec, lifetime_, now), now); });
    if (!certificate) co_return certificate.error();
    co_return Issuance{Issued{std::move(*certificate)}};
  }

 private:
  Authorities authorities_;
  Duration lifetime_;
  std::shared_ptr<void> expiry_;
};

}  // namespace

bool can_sign_locally(std::string_view signer) {
  return signer == certificates::kubelet_client_signer ||
         signer == certificates::kubelet_serving_signer || signer == certificates::client_signer;
}

std::shared_ptr<const Issuer> local_issuer(Authorities authorities, Duration lifetime,
                                           const ManagerOptions& manager) {
  return std::make_shared<const LocalIssuer>(std::move(authorities), lifetime, manager);
}

}  // namespace keelson::loops::signer
