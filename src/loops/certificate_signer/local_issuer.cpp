#include "loops/certificate_signer/local_issuer.hpp"
#include "loops/certificate_signer/terms.hpp"

namespace keelson::loops::signer {
namespace {

class LocalIssuer final : public Issuer {
 public:
  LocalIssuer(Authorities authorities, Duration lifetime)
      : authorities_(std::move(authorities)), lifetime_(lifetime) {}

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
};

}  // namespace

bool can_sign_locally(std::string_view signer) {
  return signer == certificates::kubelet_client_signer ||
         signer == certificates::kubelet_serving_signer || signer == certificates::client_signer;
}

std::shared_ptr<const Issuer> local_issuer(Authorities authorities, Duration lifetime) {
  return std::make_shared<const LocalIssuer>(std::move(authorities), lifetime);
}

}  // namespace keelson::loops::signer
