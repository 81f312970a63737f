#include "app/run/loop.hpp"
#include "loops/kubedns_defaults/loop.hpp"

namespace keelson::app {
namespace {

class KubeDnsDefaultsLoop final : public Loop {
 public:
  static constexpr About about{.name = "kubedns-defaults",
                               .summary = "Publishes each kOps Cluster's completed DNS settings"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return {.concurrency = 4, .sharded = true};
  }

  Result<Controllers> install(const LoopSetup& setup) override {
    return Controllers{loops::kubedns_defaults::add_loop(setup.manager, setup.options)};
  }
};
const RegisterLoop<KubeDnsDefaultsLoop> kubedns_defaults_loop;

}  // namespace
}  // namespace keelson::app
