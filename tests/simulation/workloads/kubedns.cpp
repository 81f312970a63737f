#include <keelson/kinds/core.hpp>

#include <fmt/format.h>

#include <array>
#include "loops/kubedns_defaults/loop.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

/// Each edit gives a Cluster a domain that sorts after all earlier ones.
class KubeDnsWorkload final : public Workload {
 public:
  explicit KubeDnsWorkload(World& world) : Workload(world) {
    world.serve(kind_, true);
    world.collected.push_back(kind_of<ConfigMap>());
  }

  void install(const Host& host) override {
    loops::kubedns_defaults::add_loop(host.manager, host.options);
  }

  void act() override {
    const Key cluster{"kops", world_.users.pick(std::array{"prod", "test"})};
    const std::vector<Field> spec{
        {domain_at, Json(fmt::format("v{:04}.example", ++edits_))},
        {range_at, world_.users.percent(15) ? bad_range : "10.96.0.0/12"}};
    if (!world_.find(kind_, cluster)) return world_.create(kind_, cluster, spec);
    switch (world_.users.below(6)) {
      case 0: return world_.remove(kind_, cluster);
      case 1: return world_.remove(kind_of<ConfigMap>(), result_of(cluster));
      case 2: return world_.change(kind_of<ConfigMap>(), result_of(cluster), {{result_at, "{}"}});
      default: return world_.change(kind_, cluster, spec);
    }
  }

  void audit(const Write& write) override {
    const Key key = write.result.key();
    world_.require(!write.to("/kops/clusters"), "a Cluster is never written", key);
    if (!write.to("/kops/configmaps")) return;
    const std::string domain = published_in(write.result, "/domain");
    world_.require(published_in(write.result, "/serverIP") == "10.96.0.10",
                   "only a whole result is published", key);
    world_.require(std::exchange(newest_[key], domain) <= domain,
                   "a result never gives way to an older one", key);
  }

  void check_converged() override {
    for (const Key& key : world_.server.keys(kind_)) {
      const Object cluster = *world_.find(kind_, key);
      if (string_at(cluster.json, range_at) == bad_range) {
        world_.require(was_warned(cluster), "a bad Cluster ends with a Warning", key);
        continue;
      }
      const auto result = world_.find(kind_of<ConfigMap>(), result_of(key));
      world_.require(result && owner_of(*result) == cluster.uid() &&
                         published_in(*result, "/domain") == string_at(cluster.json, domain_at),
                     "a Cluster ends with the result for its spec", key);
    }
  }

 private:
  static constexpr const char* domain_at = "/spec/clusterDNSDomain";
  static constexpr const char* range_at = "/spec/serviceClusterIPRange";
  static constexpr const char* result_at = "/data/kubeDNS.json";
  static constexpr const char* bad_range = "junk";

  static Key result_of(const Key& cluster) { return {cluster.ns, cluster.name + "-kubedns"}; }
  static std::string published_in(const Object& result, std::string_view pointer) {
    return std::string{string_at(parse_json(string_at(result.json, result_at)).value(), pointer)};
  }

  [[nodiscard]] bool was_warned(const Object& cluster) const {
    const Kind events{"events.k8s.io/v1", "Event"};
    return std::ranges::any_of(world_.server.keys(events), [&](const Key& key) {
      return string_at(world_.server.get(events, key), "/regarding/uid") == cluster.uid();
    });
  }

  Kind kind_{"kops.k8s.io/v1alpha2", "Cluster"};
  std::map<Key, std::string> newest_;
  int edits_ = 0;
};

}  // namespace

std::unique_ptr<Workload> kubedns_workload(World& world) {
  return std::make_unique<KubeDnsWorkload>(world);
}

}  // namespace keelson::simulation
