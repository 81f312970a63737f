#include "model/status/rules.hpp"
#include "model/status/dependents.hpp"
#include "model/status/kstatus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace keelson {
namespace judging {
namespace {

bool is_custom_group(std::string_view group) {
  // Other groups under k8s.io, such as the Gateway API's, are served from CRDs.
  constexpr auto built_in = std::to_array<std::string_view>(
      {"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination",
       "discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node",
       "rbac.authorization", "resource", "scheduling", "storage", "storagemigration"});
  constexpr std::string_view suffix = ".k8s.io";
  if (!group.ends_with(suffix)) return group.find('.') != std::string_view::npos;
  group.remove_suffix(suffix.size());
  return std::ranges::find(built_in, group) == built_in.end();
}

/// For a rollout that no controller is going to finish.
StatusVerdict judge_readiness_only(const Subject& workload, std::string_view why) {
  const std::int64_t want = workload.wanted_replicas();
  StatusVerdict verdict = first_shortfall(workload, {{"readyReplicas", want, "LessReady", "Ready"}})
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
  if (verdict.status != ObjectStatus::current) add_remark(verdict, pod_trouble(*pod.object));
  return verdict;
}

StatusVerdict refine_load_balancer(const Subject& service, const StatusRules& rules) {
  for (const Json& ingress : items_at(*service.object, "/status/loadBalancer/ingress")) {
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

bool has_status(const Subject& subject) {
  const Json* status = subject.find("/status");
  return status != nullptr && status->is_object() && !status->get_object().empty();
}

/// Where the default rules part from kstatus's verdict on a built-in kind.
StatusVerdict refine(const Subject& subject, const StatusRules& rules,
                     const Surroundings& surroundings) {
  StatusVerdict verdict = judge_observed(subject);
  if (subject.condition("Reconciling", "True") != nullptr ||
      subject.condition("Stalled", "True") != nullptr) {
    return verdict;
  }
  if (subject.kind == "Job.batch") return refine_job(subject, std::move(verdict));
  if (subject.kind == "Pod") return refine_pod(subject, std::move(verdict));
  if (subject.kind == "StatefulSet.apps" &&
      subject.text("/spec/updateStrategy/type") == "OnDelete") {
    return judge_readiness_only(subject, "its rollout is manual (OnDelete)");
  }
  if (subject.kind == "Deployment.apps" && subject.flag("/spec/paused") &&
      verdict.status != ObjectStatus::failed) {
    return judge_readiness_only(subject, "its rollout is paused");
  }
  if (subject.kind == "Service" && subject.text("/spec/type") == "LoadBalancer" &&
      verdict.status == ObjectStatus::current) {
    return refine_load_balancer(subject, rules);
  }
  if (subject.kind == "PersistentVolumeClaim" && is_unused_claim(subject, surroundings)) {
    const std::string message = "It will not bind until a Pod uses it";
    return rules.skip_unused_claims ? current(message)
                                    : in_progress("WaitForFirstConsumer", message);
  }
  if (const ConditionView* refusal = subject.condition("ReplicaFailure", "True")) {
    add_remark(verdict, describe_cause(refusal->reason, refusal->message));
  }
  return verdict;
}

/// Removes the conditions left from earlier generations. If one of them would have had a say, and
/// has no successor, returns the verdict that this is what is being waited for.
std::optional<StatusVerdict> drop_stale_conditions(Subject& subject, const KindRule* rule) {
  const std::int64_t generation = subject.count("/metadata/generation");
  const auto is_stale = [&](const ConditionView& entry) {
    const std::int64_t observed = entry.observed_generation.value_or(0);
    return observed > 0 && observed < generation;
  };
  const std::vector<ConditionView> all = subject.conditions;
  std::erase_if(subject.conditions, is_stale);
  std::set<std::string_view> fresh;
  for (const ConditionView& entry : subject.conditions) fresh.insert(entry.type);
  for (const ConditionView& entry : all) {
    const bool has_say = rule != nullptr ? rule_reads_condition(*rule, entry.type)
                                         : entry.type == "Ready" || entry.is("Stalled", "True") ||
                                               entry.is("Reconciling", "True");
    if (!has_say || fresh.contains(entry.type)) continue;
    return in_progress("LatestGenerationNotObserved",
                       fmt::format("Generation is {}, but its {} condition is from generation {}",
                                   generation, entry.type, entry.observed_generation.value_or(0)));
  }
  return std::nullopt;
}

std::string duplicate_warning(const std::vector<ConditionView>& conditions) {
  std::set<std::string_view> seen;
  for (const ConditionView& entry : conditions) {
    if (!entry.type.empty() && !seen.insert(entry.type).second) {
      return fmt::format("warning: duplicate {} conditions", entry.type);
    }
  }
  return {};
}

/// Only a hand-made object can have one, since the server refuses them.
std::string mistyped_counter_warning(const Subject& workload) {
  for (const std::string_view pointer :
       {"/spec/replicas", "/status/replicas", "/status/updatedReplicas", "/status/readyReplicas",
        "/status/availableReplicas"}) {
    const Json* counter = workload.find(pointer);
    if (counter != nullptr && !counter->is_null() && !counter->is_int64()) {
      return fmt::format("warning: {} is not written as an integer, so it was ignored", pointer);
    }
  }
  return {};
}

const KindRule* rule_for(const Kind& kind, const StatusRules& rules) {
  const auto found = std::ranges::find_if(
      rules.kinds, [&](const KindRule& rule) { return rule.kind.same_objects(kind); });
  return found == rules.kinds.end() ? nullptr : &*found;
}

StatusVerdict judge_conditions(const Kind& kind, Subject subject, const StatusRules& rules,
                               const Surroundings& surroundings) {
  const KindRule* rule = rule_for(kind, rules);
  const std::string duplicates = duplicate_warning(subject.conditions);
  const auto outdated = drop_stale_conditions(subject, rule);
  StatusVerdict verdict =
      rule != nullptr ? judge_by_rule(*rule, subject) : refine(subject, rules, surroundings);
  const bool unfinished = verdict.status == ObjectStatus::in_progress;
  if (outdated && (verdict.assumed || (unfinished && rule != nullptr))) {
    verdict = *outdated;
  } else if (outdated && unfinished) {
    add_remark(verdict, outdated->message);
  }
  if (verdict.assumed && rules.strict && !has_status(subject) &&
      surroundings.has_status_subresource && is_custom_group(kind.group)) {
    verdict = in_progress("NoStatus", "No controller has given it a status yet");
  }
  add_remark(verdict, duplicates);
  if (kind.group == "apps") add_remark(verdict, mistyped_counter_warning(subject));
  return verdict;
}

StatusVerdict judge_default(const Kind& kind, const Json& object, const StatusRules& rules,
                            const Surroundings& surroundings, WallTime now) {
  if (!string_at(object, "/metadata/deletionTimestamp").empty()) {
    const bool expires = integer_at(object, "/spec/ttlSecondsAfterFinished").has_value();
    return (expires ? job_outcome(kind, object) : std::nullopt).value_or(terminating(object));
  }
  const auto generation = lenient_integer_at(object, "/metadata/generation");
  const auto observed = lenient_integer_at(object, "/status/observedGeneration");
  if (generation && observed && generation != observed) {
    return generation_not_observed(*generation, *observed);
  }
  auto conditions = read_conditions(object);
  if (!conditions) return unknown(conditions.error().message);
  StatusVerdict verdict = judge_conditions(
      kind,
      {.kind = kind.text(), .object = &object, .conditions = std::move(*conditions), .now = now},
      rules, surroundings);
  const Json* written = find_at(object, "/status/observedGeneration");
  if (!observed && written != nullptr && !written->is_null()) {
    add_remark(verdict, fmt::format("observedGeneration {} is not an integer, so it was ignored",
                                    to_text(*written)));
  }
  return verdict;
}

}  // namespace

StatusVerdict judge(const Kind& kind, const Json& object, const StatusRules& rules,
                    const Surroundings& surroundings, WallTime now) {
  return rules.kstatus ? judge_kstatus(kind, object, now)
                       : judge_default(kind, object, rules, surroundings, now);
}

std::optional<StatusVerdict> job_outcome(const Kind& kind, const Json& object) {
  if (kind.text() != "Job.batch") return std::nullopt;
  auto conditions = read_conditions(object);
  if (!conditions) return std::nullopt;
  const Subject job{.kind = kind.text(), .object = &object, .conditions = std::move(*conditions)};
  if (job.condition("Complete", "True") == nullptr && job.condition("Failed", "True") == nullptr) {
    return std::nullopt;
  }
  return refine_job(job, judge_observed(job));
}

ObjectStatus status_at(WaitGoal goal) {
  return goal == WaitGoal::current ? ObjectStatus::current : ObjectStatus::not_found;
}

ObjectStatus aggregate(const std::vector<ResourceStatus>& resources, WaitGoal goal) {
  const auto count = [&](ObjectStatus status) {
    return std::ranges::count(resources, status,
                              [](const ResourceStatus& row) { return row.verdict.status; });
  };
  if (goal == WaitGoal::current && count(ObjectStatus::failed) > 0) return ObjectStatus::failed;
  if (count(ObjectStatus::unknown) > 0) return ObjectStatus::unknown;
  return count(status_at(goal)) == std::ssize(resources) ? status_at(goal)
                                                         : ObjectStatus::in_progress;
}

}  // namespace judging

std::string_view to_string(ObjectStatus status) {
  switch (status) {
    case ObjectStatus::in_progress: return "InProgress";
    case ObjectStatus::failed: return "Failed";
    case ObjectStatus::current: return "Current";
    case ObjectStatus::terminating: return "Terminating";
    case ObjectStatus::not_found: return "NotFound";
    case ObjectStatus::unknown: break;
  }
  return "Unknown";
}

StatusVerdict judge_status(const Object& object, const StatusRules& rules, WallTime now) {
  return judging::judge(object.kind(), object.json, rules, {}, now);
}

}  // namespace keelson
