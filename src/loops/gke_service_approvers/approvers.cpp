#include "loops/gke_service_approvers/approvers.hpp"
#include "loops/certificates/approver.hpp"
#include "loops/gke_service_approvers/decision.hpp"

namespace keelson::loops::gke_services {
namespace {

template <auto decide>
Task<Result<certificates::Verdict>> judge_by(const certificates::Csr* csr, Context /*ctx*/) {
  co_return decide(csr->spec);
}

}  // namespace

Controller install_istiod(Manager& manager, ControllerOptions options) {
  certificates::declare_signers(manager, rbac::approve, {std::string{certificates::istiod_signer}});
  return certificates::add_approver(manager, std::string{istiod_loop_name}, std::move(options),
                                    {std::string{certificates::istiod_signer}},
                                    judge_by<decide_istiod>);
}

Controller install_oidc(Manager& manager, ControllerOptions options) {
  certificates::declare_signers(manager, rbac::approve, {std::string{certificates::oidc_signer}});
  return certificates::add_approver(manager, std::string{oidc_loop_name}, std::move(options),
                                    {std::string{certificates::oidc_signer}},
                                    judge_by<decide_oidc>);
}

}  // namespace keelson::loops::gke_services
