#pragma once
#include <keelson/manager.hpp>

#include <memory>
#include "cloud/compute.hpp"
#include "cloud/webhook.hpp"
#include "simulation/world.hpp"

namespace keelson::simulation {

/// What a process gives the loops that it runs.
struct Host {
  Manager& manager;
  ControllerOptions options;
  cloud::Environment environment;  ///< Whatever the URL, its requests go to `World::fakes`.

  [[nodiscard]] cloud::Webhook webhook(const std::string& path) const {
    const ClusterConfig config{.server = "http://localhost" + path};
    return cloud::Webhook::create(config, nullptr, Rate{5, 10}, environment).value();
  }
  [[nodiscard]] cloud::Compute compute() const {
    return {cloud::Endpoint::parse("http://localhost/compute/v1").value(), nullptr, environment};
  }
};

/// The users of some loops, and the rules that those loops must keep. The rules are judged on the
/// server's objects and on what the users did, never by the loops' own decisions.
class Workload {
 public:
  explicit Workload(World& world) : world_(world) {}
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// Adds the loops to a new process.
  virtual void install(const Host& host) = 0;
  /// Does one thing that a user might.
  virtual void act() = 0;
  /// Checks the safety rules. It is called after every write of any loop.
  virtual void audit(const Write& write) = 0;
  virtual void check_converged() = 0;

 protected:
  World& world_;
};

[[nodiscard]] std::unique_ptr<Workload> override_workload(World& world, bool namespaced);
[[nodiscard]] std::unique_ptr<Workload> certificate_workload(World& world);
[[nodiscard]] std::unique_ptr<Workload> identity_workload(World& world);
[[nodiscard]] std::unique_ptr<Workload> node_workload(World& world);
[[nodiscard]] std::unique_ptr<Workload> authenticator_workload(World& world);
[[nodiscard]] std::unique_ptr<Workload> kubedns_workload(World& world);
[[nodiscard]] std::unique_ptr<Workload> thing_workload(World& world);

}  // namespace keelson::simulation
