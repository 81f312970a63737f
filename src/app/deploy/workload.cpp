#include "app/deploy/workload.hpp"

#include <keelson/kinds/apps.hpp>
#include <keelson/patch.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>

#include "actors/manager/process.hpp"
#include "loops/common/digest.hpp"

namespace keelson::app::deploy {
namespace {

/// The image's user and group.
constexpr std::int64_t unprivileged_id = 65532;

ObjectMeta own_metadata(const Installation& installation) {
  return {.name = installation.name, .ns = installation.ns, .labels = installation.labels()};
}

Probe http_probe(std::string path, std::int32_t period_seconds) {
  return {.http_get = HttpGetAction{.path = std::move(path), .port = "http"},
          .period_seconds = period_seconds,
          .timeout_seconds = 5};
}

Container container_of(const Installation& installation) {
  Container container{
      .name = "keelson",
      .image = installation.image,
      .command = {"keelson"},
      .args = {"run", "--config", fmt::format("{}/{}", config_folder, config_file)},
      .ports = {{.name = "http", .container_port = installation.port}},
      .resources = {.requests = {{"cpu", Quantity::parse("50m").value()},
                                 {"memory", Quantity::parse("64Mi").value()}}},
      .volume_mounts = {{.name = "config", .mount_path = config_folder, .read_only = true}},
      .liveness_probe = http_probe("/healthz", 10),
      .readiness_probe = http_probe("/readyz", 5),
      .security_context = {.allow_privilege_escalation = false,
                           .read_only_root_filesystem = true,
                           .capabilities = {.drop = {"ALL"}}}};
  if (const auto port = installation.metrics_port) {
    container.ports.push_back({.name = "metrics", .container_port = *port});
  }
  return container;
}

/// Long enough that keelson always ends itself, and says why, before the kubelet kills it.
std::int64_t termination_seconds(const Installation& installation) {
  constexpr std::chrono::seconds margin{5};
  return std::chrono::ceil<std::chrono::seconds>(installation.grace_period + detail::last_words +
                                                 margin)
      .count();
}

PodSpec pod_of(const Installation& installation) {
  PodSpec pod{.containers = {container_of(installation)},
              .volumes = {{.name = "config", .config_map = ConfigMapVolume{installation.name}}},
              .node_selector = {{"kubernetes.io/os", "linux"}},
              .service_account_name = account_name,
              .security_context = {.run_as_non_root = true,
                                   .run_as_user = unprivileged_id,
                                   .run_as_group = unprivileged_id,
                                   .fs_group = unprivileged_id},
              .termination_grace_period_seconds = termination_seconds(installation)};
  if (!installation.files.empty()) {
    // Mounted whole: the kubelet never renews a file that is mounted by `subPath`.
    pod.volumes.push_back(
        {.name = "files",
         .secret = SecretVolume{.secret_name = installation.secret_name(), .default_mode = 0440}});
    pod.containers.front().volume_mounts.push_back(
        {.name = "files", .mount_path = files_folder, .read_only = true});
  }
  return pod;
}

/// The members of a Pod's spec that `PodSpec` lacks.
Json rest_of_pod(const LabelSelector& selector) {
  Json rest = parse_yaml(R"(
securityContext: {seccompProfile: {type: RuntimeDefault}}
topologySpreadConstraints:
- {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
)")
                  .value();
  rest.at_pointer("/topologySpreadConstraints/0").as_object()["labelSelector"] = to_json(selector);
  return rest;
}

Json deployment_of(const Installation& installation, const LabelSelector& selector) {
  const ObjectMeta pod{
      .labels = installation.labels(),
      // A new configuration is a new template, so the Pods are replaced.
      .annotations = {{"checksum/config", loops::sha256_hex(installation.config)}}};
  // Without an election, only the order of stopping and starting keeps two Pods apart.
  const UpdateStrategy strategy =
      installation.elects ? UpdateStrategy{"RollingUpdate", {.max_unavailable = 0, .max_surge = 1}}
                          : UpdateStrategy{"Recreate"};
  Json deployment = to_json(Deployment{.metadata = own_metadata(installation),
                                       .spec = {.replicas = installation.replicas,
                                                .selector = selector,
                                                .template_ = {pod, pod_of(installation)},
                                                .strategy = strategy}});
  merge_into(deployment.at_pointer("/spec/template/spec"), rest_of_pod(selector));
  return deployment;
}

Json budget_of(const Installation& installation, const LabelSelector& selector) {
  return JsonObject{{"apiVersion", "policy/v1"},
                    {"kind", "PodDisruptionBudget"},
                    {"metadata", to_json(own_metadata(installation))},
                    {"spec", JsonObject{{"maxUnavailable", 1},
                                        // Pods that are not ready must not hold up a drain.
                                        {"unhealthyPodEvictionPolicy", "AlwaysAllow"},
                                        {"selector", to_json(selector)}}}};
}

}  // namespace

std::vector<Json> workload_objects(const Installation& installation) {
  const LabelSelector selector{.match_labels = installation.labels()};
  std::vector<Json> objects{to_json(ConfigMap{.metadata = own_metadata(installation),
                                              .data = {{config_file, installation.config}}}),
                            deployment_of(installation, selector)};
  if (installation.replicas > 1) objects.push_back(budget_of(installation, selector));
  return objects;
}

}  // namespace keelson::app::deploy
