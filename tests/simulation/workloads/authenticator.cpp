#include <array>
#include <set>
#include "loops/authenticator/loop.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

namespace authenticator = loops::authenticator;

class AuthenticatorWorkload final : public Workload {
 public:
  explicit AuthenticatorWorkload(World& world) : Workload(world) {
    world.serve(plane_kind(), true, {"status"});
    world.collected.push_back(kind_of<ConfigMap>());
    world.collected.push_back(kind_of<DaemonSet>());
  }

  void install(const Host& host) override {
    authenticator::add_loop(host.manager, {.account_id = "123456789012"}, host.options);
  }

  void act() override {
    const Key plane{"kit", world_.users.pick(std::array{"east", "west"})};
    if (!world_.find(plane_kind(), plane)) return world_.create(plane_kind(), plane);
    switch (world_.users.below(7)) {
      case 0: return world_.remove(plane_kind(), plane);
      case 1: return world_.change(plane_kind(), plane, {{"/status/conditions", nullptr}});
      case 2: return world_.remove(kind_of<ConfigMap>(), config_of(plane));
      case 3: return world_.remove(kind_of<DaemonSet>(), daemon_of(plane));
      case 4: return world_.change(kind_of<ConfigMap>(), config_of(plane), {{config_at, "edited"}});
      case 5:
        return world_.change(kind_of<DaemonSet>(), daemon_of(plane), {{host_network_at, false}});
      default: return restart_pods(daemon_of(plane));
    }
  }

  void audit(const Write& write) override {
    const Object& written = write.result;
    if (write.to("/kit/configmaps/")) configured_.emplace(owner_of(written));
    if (write.to("/kit/daemonsets/")) {
      world_.require(configured_.contains(owner_of(written)),
                     "no DaemonSet comes before its ConfigMap", written.key());
      world_.require(
          !restarted_.contains(written.uid()) || find_at(written.json, restart_at) != nullptr,
          "a user's annotation is never undone", written.key());
      running_.emplace(owner_of(written));
    }
    if (write.to("/controlplanes/")) {
      world_.require(write.to("/status"), "only a ControlPlane's status is written", written.key());
      world_.require(!is_ready(written) || running_.contains(written.uid()),
                     "no ControlPlane is Ready before its DaemonSet", written.key());
    }
  }

  void check_converged() override {
    for (const Key& key : world_.server.keys(plane_kind())) {
      const Object plane = *world_.find(plane_kind(), key);
      const auto config = world_.find(kind_of<ConfigMap>(), config_of(key));
      const auto daemon = world_.find(kind_of<DaemonSet>(), daemon_of(key));
      world_.require(config && owner_of(*config) == plane.uid() &&
                         string_at(config->json, config_at).starts_with("clusterID: " + key.name),
                     "a ControlPlane ends with its ConfigMap", key);
      world_.require(daemon && owner_of(*daemon) == plane.uid() &&
                         daemon->json.at_pointer(host_network_at).as_bool(),
                     "a ControlPlane ends with its DaemonSet", key);
      world_.require(is_ready(plane), "a ControlPlane ends Ready", key);
    }
  }

 private:
  using Uids = std::set<std::string, std::less<>>;
  static constexpr const char* config_at = "/data/config.yaml";
  static constexpr const char* host_network_at = "/spec/template/spec/hostNetwork";
  static constexpr const char* restart_at = "/spec/template/metadata/annotations/restartedAt";

  static const Kind& plane_kind() { return kind_of<authenticator::ControlPlane>(); }
  static Key config_of(const Key& plane) { return {plane.ns, plane.name + "-auth-config"}; }
  static Key daemon_of(const Key& plane) { return {plane.ns, plane.name + "-authenticator"}; }
  static bool is_ready(const Object& plane) {
    return string_at(plane.json, "/status/conditions/1/type") == "Ready" &&
           string_at(plane.json, "/status/conditions/1/status") == "True";
  }

  void restart_pods(const Key& key) {
    if (const auto daemon = world_.find(kind_of<DaemonSet>(), key))
      restarted_.emplace(daemon->uid());
    world_.change(kind_of<DaemonSet>(), key, {{restart_at, "now"}});
  }

  Uids configured_;  // ControlPlanes whose ConfigMap has been written,
  Uids running_;     // and whose DaemonSet has.
  Uids restarted_;   // DaemonSets that a user has annotated.
};

}  // namespace

std::unique_ptr<Workload> authenticator_workload(World& world) {
  return std::make_unique<AuthenticatorWorkload>(world);
}

}  // namespace keelson::simulation
