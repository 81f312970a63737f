#include "model/status/refinements.hpp"
#include "model/status/kstatus.hpp"

#include <fmt/format.h>

namespace keelson::judging {
namespace {

std::string container_trouble(const Json& container) {
  const std::string_view waiting = string_at(container, "/state/waiting/reason");
  const std::string_view name = string_at(container, "/name");
  if (waiting == "ContainerCreating" || waiting == "PodInitializing") return {};
  if (!waiting.empty()) {
    const auto code = integer_at(container, "/lastState/terminated/exitCode");
    const std::string_view why = string_at(container, "/lastState/terminated/reason");
    return fmt::format(
        "{} (container {}{})",
        describe_cause(waiting, string_at(container, "/state/waiting/message")), name,
        code ? fmt::format(", last exit code {}{}{}", *code, why.empty() ? "" : ", ", why) : "");
  }
  const std::int64_t code = integer_at(container, "/state/terminated/exitCode").value_or(0);
  if (code == 0) return {};
  return describe_cause(string_at(container, "/state/terminated/reason"),
                        fmt::format("exit code {} (container {})", code, name));
}

/// For a rollout that no controller is going to finish.
StatusVerdict judge_readiness_only(const Subject& workload, std::string_view why) {
  const bool per_node = workload.kind == "DaemonSet.apps";
  const std::int64_t want =
      per_node ? workload.count("/status/desiredNumberScheduled") : workload.wanted_replicas();
  StatusVerdict verdict =
      first_shortfall(workload,
                      {{per_node ? "numberReady" : "readyReplicas", want, "LessReady", "Ready"}})
          .value_or(current(fmt::format("Ready: {0}/{0}", want)));
  add_remark(verdict, why);
  return verdict;
}

StatusVerdict refine_job(const Subject& job, StatusVerdict verdict) {
  if (const ConditionView* failure = job.condition("Failed", "True")) {
    add_remark(verdict, describe_cause(failure->reason, failure->message));
  } else if (verdict.status == ObjectStatus::current &&
             job.condition("Complete", "True") == nullptr) {
    return in_progress(job.flag("/spec/suspend") ? "JobSuspended" : "JobRunning", verdict.message);
  }
  return verdict;
}

StatusVerdict refine_pod(const Subject& pod, StatusVerdict verdict) {
  if (pod.text("/status/phase") == "Failed") verdict = failed("PodFailed", "Ended without success");
  for (const Json& container : items_at(*pod.object, "/status/initContainerStatuses")) {
    if (verdict.status == ObjectStatus::in_progress &&
        string_at(container, "/state/waiting/reason") == "CrashLoopBackOff") {
      verdict = failed("ContainerCrashLooping",
                       fmt::format("Containers keep crashing: {}", string_at(container, "/name")));
    }
  }
  if (verdict.status != ObjectStatus::current) add_cause(verdict, "", pod_trouble(*pod.object));
  return verdict;
}

StatusVerdict judge_address(const Subject& exposed, const StatusRules& rules) {
  for (const Json& ingress : items_at(*exposed.object, "/status/loadBalancer/ingress")) {
    for (const std::string_view field : {"/ip", "/hostname"}) {
      const std::string_view address = string_at(ingress, field);
      if (!address.empty()) return current(fmt::format("Address: {}", address));
    }
  }
  const std::string message = "Its load balancer has no address yet";
  return rules.strict ? in_progress("NoLoadBalancerAddress", message) : current(message);
}

bool is_unused_claim(const Subject& claim, const Surroundings& surroundings) {
  return surroundings.binds_on_first_use && claim.text("/status/phase") == "Pending" &&
         claim.text("/spec/volumeName").empty() &&
         claim.text("/metadata/annotations/volume.kubernetes.io~1selected-node").empty();
}

bool rolls_out_on_delete(const Subject& workload) {
  // Until its controller has looked, a DaemonSet wants no Pods at all.
  const bool counted =
      workload.kind == "DaemonSet.apps" && workload.find("/status/observedGeneration") != nullptr;
  return (counted || workload.kind == "StatefulSet.apps") &&
         workload.text("/spec/updateStrategy/type") == "OnDelete";
}

}  // namespace

std::optional<StatusVerdict> refine_built_in(const Subject& subject, const StatusRules& rules,
                                             const Surroundings& surroundings) {
  if (subject.kind == "Ingress.networking.k8s.io") return judge_address(subject, rules);
  if (subject.kind == "ReplicationController") {
    Subject successor = subject;
    successor.kind = "ReplicaSet.apps";
    return refine_built_in(successor, rules, surroundings);
  }
  auto verdict = judge_built_in(subject);
  if (!verdict) return std::nullopt;
  if (subject.kind == "Job.batch") return refine_job(subject, std::move(*verdict));
  if (subject.kind == "Pod") return refine_pod(subject, std::move(*verdict));
  if (rolls_out_on_delete(subject)) {
    return judge_readiness_only(subject, "its rollout is manual (OnDelete)");
  }
  if (subject.kind == "Deployment.apps" && subject.flag("/spec/paused") &&
      verdict->status != ObjectStatus::failed) {
    return judge_readiness_only(subject, "its rollout is paused");
  }
  if (subject.kind == "Service" && subject.text("/spec/type") == "LoadBalancer" &&
      verdict->status == ObjectStatus::current) {
    return judge_address(subject, rules);
  }
  if (subject.kind == "PersistentVolumeClaim" && is_unused_claim(subject, surroundings)) {
    const std::string message = "It will not bind until a Pod uses it";
    return rules.skip_unused_claims ? current(message)
                                    : in_progress("WaitForFirstConsumer", message);
  }
  if (const ConditionView* refusal = subject.condition("ReplicaFailure", "True")) {
    add_cause(*verdict, "", describe_cause(refusal->reason, refusal->message));
  }
  return verdict;
}

std::optional<StatusVerdict> job_outcome(const Kind& kind, const Json& object) {
  if (kind.text() != "Job.batch") return std::nullopt;
  const Subject job{.kind = kind.text(), .object = &object, .conditions = conditions_of(object)};
  if (job.condition("Complete", "True") == nullptr && job.condition("Failed", "True") == nullptr) {
    return std::nullopt;
  }
  return refine_job(job, judge_observed(job));
}

std::string pod_trouble(const Json& pod) {
  // Such as an eviction, which also explains whatever happened to the containers.
  std::string trouble =
      describe_cause(string_at(pod, "/status/reason"), string_at(pod, "/status/message"));
  for (const std::string_view list :
       {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const Json& container : items_at(pod, list)) {
      if (trouble.empty()) trouble = container_trouble(container);
    }
  }
  for (const ConditionView& entry : conditions_of(pod)) {
    if (trouble.empty() && entry.is("PodScheduled", "False")) {
      trouble = describe_cause(entry.reason, entry.message);
    }
  }
  return trouble;
}

}  // namespace keelson::judging
