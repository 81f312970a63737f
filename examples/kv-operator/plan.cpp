#include "plan.hpp"

#include <algorithm>

namespace kv {
namespace {

constexpr std::int32_t client_port = 7379;
constexpr std::int32_t peer_port = 7380;

LabelSelector selector_for(const KeyValueStore& store) {
  return {.match_labels = {{store_label, store.metadata.name}}};
}

PodTemplateSpec pod_for(const KeyValueStore& store) {
  Container server{
      .name = "server",
      .image = store.spec.image,
      .args = {"--peers=" + store.metadata.name,
               store.spec.sync == v1::Durability::always ? "--sync=always" : "--sync=periodic"},
      .ports = {{.name = "client", .container_port = client_port},
                {.name = "peer", .container_port = peer_port}},
      .volume_mounts = {{.name = "data", .mount_path = "/data"}},
      .readiness_probe = Probe{.tcp_socket = TcpSocketAction{.port = "client"}}};
  for (const auto& [name, value] : store.spec.config)
    server.args.push_back(std::string{"--"}.append(name).append("=").append(value));

  PodTemplateSpec pod{.metadata = {.labels = selector_for(store).match_labels},
                      .spec = {.containers = {server}}};
  if (store.spec.restart_at)
    pod.metadata.annotations["kv.example.com/restart-at"] = format_time(*store.spec.restart_at);
  return strategic_merge(pod, store.spec.pod_template);
}

}  // namespace

Service service_for(const KeyValueStore& store) {
  return {.metadata = child_of(store, store.metadata.name),
          .spec = {.selector = selector_for(store).match_labels,
                   .ports = {{.name = "client", .port = client_port},
                             {.name = "peer", .port = peer_port}},
                   .cluster_ip = "None",
                   // Members must find each other before any is ready.
                   .publish_not_ready_addresses = true}};
}

StatefulSet members_for(const KeyValueStore& store) {
  const api::core_v1::PersistentVolumeClaim data{
      .metadata = {.name = "data"},
      .spec = {.access_modes = {"ReadWriteOnce"},
               .resources = {.requests = {{"storage", store.spec.storage.size}}},
               .storage_class_name = store.spec.storage.class_name}};
  return {.metadata = child_of(store, store.metadata.name),
          .spec = {.replicas = store.spec.replicas,
                   .selector = selector_for(store),
                   .template_ = pod_for(store),
                   .volume_claim_templates = {data},
                   .service_name = store.metadata.name,
                   .pod_management_policy = "Parallel",
                   // The operator restarts the members, by evictions, which heed the budget.
                   .update_strategy = {.type = "OnDelete"}}};
}

PodDisruptionBudget budget_for(const KeyValueStore& store) {
  return {.metadata = child_of(store, store.metadata.name),
          .spec = {.selector = selector_for(store),
                   .max_unavailable = std::max(1, store.spec.replicas / 2),
                   .unhealthy_pod_eviction_policy = "AlwaysAllow"}};
}

CronJob backups_for(const KeyValueStore& store, const std::string& image) {
  const v1::Backup& backup = store.spec.backup.value();
  CronJob job{.metadata = child_of(store, store.metadata.name + "-backup"),
              .spec = {.schedule = backup.schedule, .concurrency_policy = "Forbid"}};
  PodSpec& pod = job.spec.job_template.spec.template_.spec;
  pod.restart_policy = "OnFailure";
  pod.containers = {{.name = "backup",
                     .image = image,
                     .args = {"--from=" + store.metadata.name, "--to=" + backup.destination,
                              "--keep=" + std::to_string(backup.keep)}}};
  return job;
}

Ref<Pod> next_to_restart(const StatefulSet& members, const std::vector<Ref<Pod>>& pods) {
  if (members.status.observed_generation != members.metadata.generation) return nullptr;
  const auto serves = [](const Ref<Pod>& pod) {
    return !pod->metadata.deletion_timestamp && is_condition_true(pod->status.conditions, "Ready");
  };
  const bool all_serve = std::ranges::count_if(pods, serves) >= members.spec.replicas;
  Ref<Pod> next;
  for (const Ref<Pod>& pod : pods) {
    const bool outdated =
        pod->metadata.label("controller-revision-hash") != members.status.update_revision;
    // One that does not serve costs nothing to restart, and the change may be its cure.
    if (outdated && !pod->metadata.deletion_timestamp && (all_serve || !serves(pod))) next = pod;
  }
  return next;
}

v1::KeyValueStoreStatus status_for(const KeyValueStore& store, const StatefulSet& members,
                                   WallTime now) {
  const auto& seen = members.status;
  const bool current = seen.observed_generation == members.metadata.generation &&
                       seen.updated_replicas == store.spec.replicas;
  const bool ready = current && seen.ready_replicas == store.spec.replicas;
  const char* const why_not = current ? "MembersDown" : "RollingOut";
  v1::KeyValueStoreStatus status{.observed_generation = store.metadata.generation,
                                 .replicas = seen.replicas,
                                 .ready_replicas = seen.ready_replicas,
                                 .selector = selector_for(store).text(),
                                 .conditions = store.status.conditions};
  set_condition(status.conditions,
                {.type = "Ready",
                 .status = ready ? ConditionStatus::True : ConditionStatus::False,
                 .reason = ready ? "Serving" : why_not},
                now);
  return status;
}

}  // namespace kv
