#include "operator/workload.hpp"

#include <keelson/kinds/apps.hpp>
#include "actors/manager/process.hpp"

namespace keelson::program {
namespace {

/// The image's user and group.
constexpr std::int64_t unprivileged_id = 65532;

Probe http_probe(std::string path, std::int32_t period_seconds) {
  return {.http_get = HttpGetAction{.path = std::move(path), .port = "http"},
          .period_seconds = period_seconds,
          .timeout_seconds = 5};
}

Container completed(Container container) {
  container.resources.requests = {{"cpu", Quantity::parse("50m").value()},
                                  {"memory", Quantity::parse("64Mi").value()}};
  container.liveness_probe = http_probe("/healthz", 10);
  container.readiness_probe = http_probe("/readyz", 5);
  container.security_context = {.allow_privilege_escalation = false,
                                .read_only_root_filesystem = true,
                                .capabilities = {.drop = {"ALL"}}};
  return container;
}

/// Long enough that the program always ends itself, and says why, before the kubelet kills it.
std::int64_t termination_seconds(Duration grace_period) {
  constexpr std::chrono::seconds margin{5};
  return std::chrono::ceil<std::chrono::seconds>(grace_period + detail::last_words + margin)
      .count();
}

PodSpec pod_of(const Workload& workload, const LabelSelector& selector) {
  PodSpec pod{.containers = {completed(workload.container)},
              .volumes = workload.volumes,
              .node_selector = workload.scheduling.node_selector,
              .service_account_name = workload.account,
              .security_context = {.run_as_non_root = true,
                                   .run_as_user = unprivileged_id,
                                   .run_as_group = unprivileged_id,
                                   .fs_group = unprivileged_id},
              .termination_grace_period_seconds = termination_seconds(workload.grace_period)};
  pod.node_selector.emplace("kubernetes.io/os", "linux");
  pod.tolerations = workload.scheduling.tolerations;
  pod.priority_class_name = workload.scheduling.priority_class;
  pod.security_context.seccomp_profile.emplace().type = "RuntimeDefault";
  pod.topology_spread_constraints = {{.max_skew = 1,
                                      .topology_key = "kubernetes.io/hostname",
                                      .when_unsatisfiable = "ScheduleAnyway",
                                      .label_selector = selector}};
  return pod;
}

Json budget_of(const Workload& workload, const LabelSelector& selector) {
  return JsonObject{{"apiVersion", "policy/v1"},
                    {"kind", "PodDisruptionBudget"},
                    {"metadata", to_json(workload.metadata)},
                    {"spec", JsonObject{{"maxUnavailable", 1},
                                        // Pods that are not ready must not hold up a drain.
                                        {"unhealthyPodEvictionPolicy", "AlwaysAllow"},
                                        {"selector", to_json(selector)}}}};
}

}  // namespace

std::vector<Json> workload_objects(Workload workload) {
  const LabelSelector selector{.match_labels = workload.metadata.labels};
  const ObjectMeta pod{.labels = workload.metadata.labels,
                       .annotations = std::move(workload.pod_annotations)};
  // Without an election, only the order of stopping and starting keeps two Pods apart.
  const UpdateStrategy strategy =
      workload.elects ? UpdateStrategy{"RollingUpdate", {.max_unavailable = 0, .max_surge = 1}}
                      : UpdateStrategy{"Recreate"};
  std::vector<Json> objects;
  objects.push_back(to_json(Deployment{.metadata = workload.metadata,
                                       .spec = {.replicas = workload.replicas,
                                                .selector = selector,
                                                .template_ = {pod, pod_of(workload, selector)},
                                                .strategy = strategy}}));
  if (workload.replicas > 1) objects.push_back(budget_of(workload, selector));
  return objects;
}

}  // namespace keelson::program
