#include "app/run/loop.hpp"
#include "loops/certificates/loop.hpp"
#include "loops/certificates/rules.hpp"
#include "loops/gke_service_approvers/approvers.hpp"

namespace keelson::app {
namespace {

class IstiodApproverLoop final : public Loop {
 public:
  static constexpr About about{.name = loops::gke_services::istiod_loop_name,
                               .summary = "Approves istiod's certificate requests on GKE"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return loops::certificates::default_options();
  }
  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    return Controllers{loops::gke_services::install_istiod(setup.manager, setup.options)};
  }
};

class OidcApproverLoop final : public Loop {
 public:
  static constexpr About about{
      .name = loops::gke_services::oidc_loop_name,
      .summary = "Approves the GKE identity service's certificate requests"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return loops::certificates::default_options();
  }
  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    return Controllers{loops::gke_services::install_oidc(setup.manager, setup.options)};
  }
};

const RegisterLoop<IstiodApproverLoop> istiod_approver_loop;
const RegisterLoop<OidcApproverLoop> oidc_approver_loop;

}  // namespace
}  // namespace keelson::app
