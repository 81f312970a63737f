#include "app/run/loop.hpp"
#include "loops/overrides/loop.hpp"

namespace keelson::app {
namespace {

template <loops::overrides::Scope Scope>
class OverrideLoop : public Loop {
 public:
  [[nodiscard]] ControllerOptions defaults() const override {
    return {.concurrency = 4, .sharded = true};
  }

  void declare(Keys& keys) override { keys.integer("history_limit", settings_.history_limit, 1); }

  Result<Controllers> install(const LoopSetup& setup) override {
    return Controllers{loops::overrides::add_loop(setup.manager, Scope, settings_, setup.options)};
  }

 private:
  loops::overrides::Settings settings_;
};

class ResourceOverrideLoop final : public OverrideLoop<loops::overrides::Scope::namespaced> {
 public:
  static constexpr About about{.name = "resource-override",
                               .summary = "Keeps numbered snapshots of each ResourceOverride"};
};
const RegisterLoop<ResourceOverrideLoop> resource_override_loop;

class ClusterOverrideLoop final : public OverrideLoop<loops::overrides::Scope::cluster> {
 public:
  static constexpr About about{
      .name = "cluster-resource-override",
      .summary = "Keeps numbered snapshots of each ClusterResourceOverride"};
};
const RegisterLoop<ClusterOverrideLoop> cluster_override_loop;

}  // namespace
}  // namespace keelson::app
