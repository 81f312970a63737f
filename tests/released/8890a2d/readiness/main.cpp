#include <keelson/keelson.hpp>
using namespace keelson;
using namespace std::chrono_literals;

// Keeps a ConfigMap beside each DaemonSet, saying how many of its pods are ready.
Task<Result<Next>> publish_readiness(Ref<DaemonSet> set, Context ctx) {
  ConfigMap report;
  report.metadata = child_of(*set, set->metadata.name + "-readiness");
  report.data["ready"] = std::to_string(set->status.number_ready);

  auto applied = co_await ctx.client().apply(report);
  if (!applied) co_return applied.error();  // Logged, and retried with back-off.
  co_return Next::after(10min);
}

int main() {
  auto cluster = ClusterConfig::discover();
  if (!cluster) return exit_with(cluster.error());
  Manager manager{*cluster, {.name = "readiness"}};
  manager.control<DaemonSet>("readiness")
      .owns<ConfigMap>()
      .concurrency(4)
      .reconcile(publish_readiness);
  return run_until_signal(manager);
}
