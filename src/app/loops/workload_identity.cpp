#include "app/loops/google_keys.hpp"
#include "app/run/loop.hpp"
#include "loops/node_syncer/syncer.hpp"
#include "loops/service_account_verifier/publisher.hpp"
#include "loops/service_account_verifier/verifier.hpp"

namespace keelson::app {
namespace {

/// The syncer, which is installed first, leaves its address here for the verifier.
using VerdictListeners = std::vector<loops::workload_identity::VerdictInbox>;
static_assert(loops::syncer::loop_name < loops::verifier::loop_name);

class NodeSyncerLoop final : public Loop {
 public:
  static constexpr About about{.name = loops::syncer::loop_name,
                               .summary = "Tells GKE which Google service accounts each node uses",
                               .needs = loops::verifier::loop_name};

  [[nodiscard]] ControllerOptions defaults() const override {
    return {.concurrency = 10, .backoff = {.first = std::chrono::milliseconds{200}}};
  }

  void declare(Keys& keys) override {
    hms_.declare(keys);
    keys.boolean("delay_removal", timing_.delay_removal);
    keys.duration("removal_delay", timing_.removal_delay);
    keys.duration("min_interval", timing_.min_interval);
    keys.duration("resend", timing_.resend, std::chrono::seconds{1});
  }

  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    auto service = hms_.open(setup);
    if (!service) return service.error();
    // The rights to the published ConfigMap come with the verifier, without which it cannot run.
    const auto syncer = loops::syncer::install(setup.manager, setup.options, std::move(*service),
                                               timing_, setup.will_run);
    setup.shared.get<VerdictListeners>()->push_back(syncer.inbox);
    return Controllers{syncer.controller};
  }

 private:
  HmsKeys hms_;
  loops::syncer::Timing timing_;
};

class VerifierLoop final : public Loop {
 public:
  static constexpr About about{
      .name = loops::verifier::loop_name,
      .summary = "Publishes which ServiceAccounts may act as Google service accounts"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return {.concurrency = 3, .backoff = {.first = std::chrono::milliseconds{200}}};
  }

  void declare(Keys& keys) override {
    hms_.declare(keys);
    keys.duration("recheck", recheck_, std::chrono::milliseconds{1});
  }

  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    auto service = hms_.open(setup);
    if (!service) return service.error();
    return Controllers{
        loops::verifier::install(setup.manager, setup.options,
                                 {.authorizer = std::move(*service),
                                  .recheck = recheck_,
                                  .listeners = *setup.shared.get<VerdictListeners>()})};
  }

 private:
  HmsKeys hms_;
  Duration recheck_ = std::chrono::minutes{30};
};

const RegisterLoop<NodeSyncerLoop> node_syncer_loop;
const RegisterLoop<VerifierLoop> verifier_loop;

}  // namespace
}  // namespace keelson::app
