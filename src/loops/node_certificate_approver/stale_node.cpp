#include "loops/node_certificate_approver/stale_node.hpp"
#include "pki/dns_name.hpp"

namespace keelson::loops::node_approver {
namespace {

/// Tells a Pod's owner that it was disrupted, and did not fail of itself.
Patch disruption_of(const Pod& pod, WallTime now) {
  const JsonObject condition{{"type", "DisruptionTarget"},
                             {"status", "True"},
                             {"reason", "DeletionByGCPControllerManager"},
                             {"message", "GCPControllerManager: node no longer exists"},
                             {"lastTransitionTime", format_time(now)}};
  return Patch::strategic(JsonObject{
      {"metadata", JsonObject{{"uid", pod.metadata.uid}}},
      {"status", JsonObject{{"phase", "Failed"}, {"conditions", JsonArray{condition}}}}});
}

Task<Result<void>> clear_pod(Pod pod, Context ctx) {
  const Client client = ctx.client();
  if (pod.status.phase != "Succeeded" && pod.status.phase != "Failed") {
    const auto marked = co_await client.patch<Pod, Ignored>(
        pod.key(), disruption_of(pod, ctx.clock()->wall_time()), {.subresource = "status"});
    if (!marked) co_return marked.error();
  }
  co_return co_await client.remove(ref_of(pod), {.grace_period_seconds = 0});
}

Task<void> clear_pods(std::string node, Context ctx) {
  const Client client = ctx.client();
  const auto pods = co_await client.list<Pod>({.fields = "spec.nodeName=" + node});
  if (!pods) {
    ctx.log().warning("could not list the old node's Pods", {{"error", pods.error().text()}});
    co_return;
  }
  for (const Pod& pod : *pods) {
    const auto cleared = co_await clear_pod(pod, ctx);
    if (cleared || cleared.is(Errc::not_found)) continue;
    ctx.log().warning("could not delete a Pod of the old node",
                      {{"pod", pod.key().text()}, {"error", cleared.error().text()}});
  }
}

}  // namespace

StaleNodes::StaleNodes(std::shared_ptr<cloud::GkeCluster> cluster, bool clear_pods, Metrics metrics)
    : cluster_(std::move(cluster)),
      clear_pods_(clear_pods),
      calls_(cloud::CallMetrics::of_calls(std::move(metrics))) {}

Task<Result<void>> StaleNodes::make_way(std::string name, Context ctx) const {
  // No Node has any other name, and in a field selector "" or "a,b" would choose others' Pods.
  if (!pki::is_dns_name(name)) co_return Result<void>{};
  const auto gone = co_await remove_if_stale(name, ctx);
  if (!gone) co_return gone.error().during("checking for an earlier Node " + name);
  if (*gone && clear_pods_) co_await clear_pods(std::move(name), std::move(ctx));
  co_return Result<void>{};
}

Task<Result<bool>> StaleNodes::remove_if_stale(std::string name, Context ctx) const {
  const Client client = ctx.client();
  const TimePoint asked = std::chrono::steady_clock::now();
  const auto node = co_await client.get<Node>({.name = name});
  calls_.record_call("k8s.Nodes.get", node, asked);
  if (node.is(Errc::not_found)) co_return true;
  if (!node) co_return node.error();

  const StaleRule rule = clear_pods_ ? StaleRule::by_instance_id : StaleRule::by_pod_range;
  if (!may_be_stale(*node, rule)) co_return false;
  const auto search = co_await cluster_->find_instance(name);
  if (!search) co_return search.error();
  const std::optional<cloud::FoundInstance>& vm = *search;
  auto stale = is_stale(*node, vm ? &vm->instance : nullptr, rule);
  if (!stale || !*stale) co_return stale;

  const TimePoint sent = std::chrono::steady_clock::now();
  const auto removed = co_await client.remove(ref_of(*node));
  calls_.record_call("k8s.Nodes.delete", removed, sent);
  if (!removed && !removed.is(Errc::not_found)) co_return removed.error();
  if (!ctx.dry_run()) ctx.log().info("deleted the Node of an earlier VM", {{"node", name}});
  co_return true;
}

}  // namespace keelson::loops::node_approver
