#include "model/status/kstatus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <limits>

namespace keelson::judging {
namespace {

/// Wraps around rather than overflow, whatever figures an object holds.
std::int64_t difference(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) -
                                   static_cast<std::uint64_t>(right));
}

std::optional<StatusVerdict> extra_pods(const Subject& workload) {
  const std::int64_t have = workload.count("/status/replicas");
  if (have <= workload.wanted_replicas()) return std::nullopt;
  return in_progress("ExtraPods", fmt::format("Pods still to stop: {}",
                                              difference(have, workload.wanted_replicas())));
}

StatusVerdict all_ready(std::int64_t replicas) {
  return current(fmt::format("Ready: {0}/{0}", replicas));
}

StatusVerdict judge_deployment(const Subject& deployment) {
  bool rolled_out = false;
  for (const ConditionView& entry : deployment.conditions) {
    if (entry.type == "Progressing" && entry.reason == "ProgressDeadlineExceeded") {
      return failed("ProgressDeadlineExceeded", "No progress within its deadline");
    }
    if (entry.is("Progressing", "True") && entry.reason == "NewReplicaSetAvailable") {
      rolled_out = true;
    }
  }
  const std::int64_t want = deployment.wanted_replicas();
  const std::int64_t updated = deployment.count("/status/updatedReplicas");
  auto behind = first_shortfall(deployment, {{"replicas", want, "LessReplicas", "Replicas"},
                                             {"updatedReplicas", want, "LessUpdated", "Updated"}});
  if (!behind) behind = extra_pods(deployment);
  if (!behind) {
    behind =
        first_shortfall(deployment, {{"availableReplicas", updated, "LessAvailable", "Available"},
                                     {"readyReplicas", want, "LessReady", "Ready"}});
  }
  if (behind) return *behind;

  constexpr std::int64_t no_deadline = std::numeric_limits<std::int32_t>::max();
  if (!rolled_out &&
      deployment.count("/spec/progressDeadlineSeconds", no_deadline) != no_deadline) {
    return in_progress("ReplicaSetNotAvailable", "Its new ReplicaSet is not available");
  }
  if (deployment.condition("Available", "True") == nullptr) {
    return in_progress("DeploymentNotAvailable", "Not available");
  }
  return all_ready(want);
}

StatusVerdict judge_stateful_set(const Subject& set) {
  if (set.text("/spec/updateStrategy/type") == "OnDelete") {
    return current("Its rollout is manual (OnDelete)");
  }
  const std::int64_t want = set.wanted_replicas();
  auto behind = first_shortfall(set, {{"replicas", want, "LessReplicas", "Replicas"},
                                      {"readyReplicas", want, "LessReady", "Ready"}});
  if (!behind) behind = extra_pods(set);
  if (behind) return *behind;

  const std::int64_t partition = set.count("/spec/updateStrategy/rollingUpdate/partition", -1);
  if (partition != -1) {
    return first_shortfall(set, {{"updatedReplicas", difference(want, partition),
                                  "PartitionRollout", "Updated"}})
        .value_or(all_ready(want));
  }
  behind = first_shortfall(set, {{"currentReplicas", want, "LessCurrent", "Current"}});
  if (behind) return *behind;
  if (set.text("/status/currentRevision") != set.text("/status/updateRevision")) {
    return in_progress("RevisionMismatch", "The new revision is not yet the current one");
  }
  return all_ready(want);
}

StatusVerdict judge_daemon_set(const Subject& set) {
  if (set.find("/metadata/generation") == nullptr) {
    return in_progress("NoGeneration", "It has no generation");
  }
  if (set.find("/status/observedGeneration") == nullptr) {
    return in_progress("NoObservedGeneration", "Its controller has not observed it");
  }
  const std::int64_t want = set.count("/status/desiredNumberScheduled", -1);
  if (want == -1) return in_progress("NoDesiredNumber", "Its nodes have not been counted");
  return first_shortfall(set, {{"currentNumberScheduled", want, "LessCurrent", "Scheduled"},
                               {"updatedNumberScheduled", want, "LessUpdated", "Updated"},
                               {"numberAvailable", want, "LessAvailable", "Available"},
                               {"numberReady", want, "LessReady", "Ready"}})
      .value_or(all_ready(want));
}

StatusVerdict judge_replica_set(const Subject& set) {
  if (set.condition("ReplicaFailure", "True") != nullptr) {
    return in_progress("ReplicaFailure", "It cannot make or remove Pods");
  }
  const std::int64_t want = set.wanted_replicas();
  auto behind = first_shortfall(set, {{"fullyLabeledReplicas", want, "LessLabelled", "Labelled"},
                                      {"availableReplicas", want, "LessAvailable", "Available"},
                                      {"readyReplicas", want, "LessReady", "Ready"}});
  if (!behind) behind = extra_pods(set);
  return behind.value_or(all_ready(want));
}

StatusVerdict judge_running_pod(const Subject& pod) {
  if (pod.condition("Ready", "True") != nullptr) return current("Ready");
  const Json* containers = pod.find("/status/containerStatuses");
  if (containers != nullptr && !containers->is_array()) {
    return unknown("status.containerStatuses is not a list");
  }
  std::vector<std::string_view> crashing;
  for (const Json& container : items_at(*pod.object, "/status/containerStatuses")) {
    const Json* name = find_at(container, "/name");
    if (name != nullptr && name->is_string() &&
        string_at(container, "/state/waiting/reason") == "CrashLoopBackOff") {
      crashing.emplace_back(name->get_string());
    }
  }
  if (crashing.empty()) return in_progress("PodRunningNotReady", "Running, but not ready");
  return failed("ContainerCrashLooping",
                fmt::format("Containers keep crashing: {}", fmt::join(crashing, ",")));
}

StatusVerdict judge_pending_pod(const Subject& pod) {
  const ConditionView* unscheduled = pod.condition("PodScheduled", "False");
  if (unscheduled == nullptr || unscheduled->reason != "Unschedulable") {
    return in_progress("PodPending", "Pending");
  }
  const auto created = parse_time(pod.text("/metadata/creationTimestamp"));
  if (created && *created + scheduling_window > pod.now) {
    return in_progress("PodNotScheduled", "Not scheduled yet");
  }
  return failed("PodUnschedulable", "No node can take it");
}

StatusVerdict judge_pod(const Subject& pod) {
  const std::string_view phase = pod.text("/status/phase");
  if (phase == "Succeeded") return current("Succeeded");
  if (phase == "Failed") return current("Ended without success");
  if (phase == "Running") return judge_running_pod(pod);
  if (phase == "Pending") return judge_pending_pod(pod);
  if (phase.empty()) return in_progress("PodNotObserved", "It has no phase yet");
  return unknown(fmt::format("The Pod's phase is {}", phase));
}

StatusVerdict judge_job(const Subject& job) {
  const std::int64_t want = job.count("/spec/completions", job.count("/spec/parallelism", 1));
  const std::int64_t succeeded = job.count("/status/succeeded");
  const std::int64_t failures = job.count("/status/failed");
  for (const ConditionView& entry : job.conditions) {
    if (entry.is("Complete", "True")) {
      return current(fmt::format("Completed: {}/{}", succeeded, want));
    }
    if (entry.is("Failed", "True")) {
      return failed("JobFailed", fmt::format("Failed: {}/{}", failures, want));
    }
    if (entry.is("Suspended", "True") && job.flag("/spec/suspend")) return current("Suspended");
  }
  if (job.text("/status/startTime").empty()) return in_progress("JobNotStarted", "Not started");
  return current(fmt::format("Running: {} active, {} succeeded, {} failed",
                             job.count("/status/active"), succeeded, failures));
}

StatusVerdict judge_service(const Subject& service) {
  if (service.text("/spec/type") == "LoadBalancer" && service.text("/spec/clusterIP").empty()) {
    return in_progress("NoIPAssigned", "It has no cluster IP yet");
  }
  return current("Exists");
}

StatusVerdict judge_claim(const Subject& claim) {
  const std::string_view phase = claim.text("/status/phase");
  if (phase == "Bound") return current("Bound");
  return in_progress("NotBound", fmt::format("Not bound: {}", phase.empty() ? "unknown" : phase));
}

StatusVerdict judge_definition(const Subject& definition) {
  for (const ConditionView& entry : definition.conditions) {
    if (entry.is("NamesAccepted", "False") ||
        (entry.is("Established", "False") && entry.reason != "Installing")) {
      return entry.as(ObjectStatus::failed);
    }
    if (entry.is("Established", "True")) return current("Established");
  }
  return in_progress("Installing", "Not established yet");
}

StatusVerdict judge_inert(const Subject& /*subject*/) { return current("Exists"); }

struct BuiltIn {
  std::string_view kind;
  StatusVerdict (*judge)(const Subject&);
};

constexpr auto built_ins = std::to_array<BuiltIn>({
    {"Deployment.apps", judge_deployment},
    {"Deployment.extensions", judge_deployment},
    {"StatefulSet.apps", judge_stateful_set},
    {"DaemonSet.apps", judge_daemon_set},
    {"DaemonSet.extensions", judge_daemon_set},
    {"ReplicaSet.apps", judge_replica_set},
    {"ReplicaSet.extensions", judge_replica_set},
    {"Pod", judge_pod},
    {"Job.batch", judge_job},
    {"Service", judge_service},
    {"PersistentVolumeClaim", judge_claim},
    {"CustomResourceDefinition.apiextensions.k8s.io", judge_definition},
    {"ConfigMap", judge_inert},
    {"Secret", judge_inert},
    {"CronJob.batch", judge_inert},
    {"PodDisruptionBudget.policy", judge_inert},
});

}  // namespace

std::optional<StatusVerdict> judge_built_in(const Subject& subject) {
  for (const BuiltIn& built_in : built_ins) {
    if (built_in.kind == subject.kind) return built_in.judge(subject);
  }
  return std::nullopt;
}

}  // namespace keelson::judging
