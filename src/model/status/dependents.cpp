#include "model/status/dependents.hpp"
#include "model/status/kstatus.hpp"

#include <fmt/format.h>

#include <tuple>

namespace keelson::judging {
namespace {

constexpr std::string_view pod_kind = "Pod";
constexpr std::string_view replica_set_kind = "ReplicaSet.apps";
constexpr std::string_view storage_class_kind = "StorageClass.storage.k8s.io";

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

WallTime creation_time(const Json& object) {
  const auto created = parse_time(string_at(object, "/metadata/creationTimestamp"));
  return created ? *created : WallTime{};
}

/// The cause that a condition gives, if the object has it.
std::string cause_of(const Json& object, std::string_view type, std::string_view status) {
  for (const Json& condition : items_at(object, "/status/conditions")) {
    if (string_at(condition, "/type") == type && string_at(condition, "/status") == status) {
      return describe_cause(string_at(condition, "/reason"), string_at(condition, "/message"));
    }
  }
  return {};
}

std::string owner_of(const Json& object) {
  const auto owners = items_at(object, "/metadata/ownerReferences");
  for (const Json& owner : owners) {
    const Json* controls = find_at(owner, "/controller");
    if (controls != nullptr && *controls == Json(true))
      return std::string{string_at(owner, "/uid")};
  }
  return owners.empty() ? "" : std::string{string_at(owners.front(), "/uid")};
}

}  // namespace

std::string describe_cause(std::string_view reason, std::string_view message) {
  return fmt::format("{}{}{}", reason, reason.empty() || message.empty() ? "" : ": ", message);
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
  return trouble.empty() ? cause_of(pod, "PodScheduled", "False") : trouble;
}

std::vector<Kind> explaining_kinds(const Kind& kind) {
  const std::string name = kind.text();
  if (name == "Deployment.apps") return {{"apps/*", "ReplicaSet"}, {"*", "Pod"}};
  if (name == "PersistentVolumeClaim") return {Kind{"storage.k8s.io/*", "StorageClass"}};
  if (name == replica_set_kind || name == "StatefulSet.apps" || name == "DaemonSet.apps" ||
      name == "Job.batch") {
    return {Kind{"*", "Pod"}};
  }
  return {};
}

bool may_pass(const StatusVerdict& verdict) {
  return verdict.reason == "ContainerCrashLooping" || verdict.reason == "PodUnschedulable";
}

void Dependents::observe(const Kind& kind, const Object& object) {
  const std::string name = kind.text();
  if (name == pod_kind) {
    observe_pod(kind, object);
  } else if (name == replica_set_kind) {
    const auto number =
        lenient_integer_at(object.json, "/metadata/annotations/deployment.kubernetes.io~1revision");
    replica_sets_[object.key()] = {.owner_uid = owner_of(object.json),
                                   .uid = std::string{object.uid()},
                                   .number = number.value_or(0),
                                   .created = creation_time(object.json),
                                   .refusal = cause_of(object.json, "ReplicaFailure", "True")};
  } else if (name == storage_class_kind) {
    class_waits_[object.key()] =
        string_at(object.json, "/volumeBindingMode") == "WaitForFirstConsumer";
  }
}

void Dependents::observe_pod(const Kind& kind, const Object& pod) {
  pods_.erase(pod.key());
  // Judged at the end of time, so that it need not be judged again as it ages.
  const StatusVerdict verdict = judge_kstatus(kind, pod.json, WallTime::max());
  TroubledPod troubled{.owner_uid = owner_of(pod.json),
                       .created = creation_time(pod.json),
                       .trouble = pod_trouble(pod.json)};
  troubled.merely_slow = troubled.trouble.empty();
  if (troubled.merely_slow && verdict.status != ObjectStatus::current)
    troubled.trouble = verdict.message;
  if (troubled.trouble.empty() || verdict.status == ObjectStatus::terminating ||
      troubled.owner_uid.empty())
    return;
  if (verdict.status == ObjectStatus::failed) troubled.failure = verdict.reason;
  if (verdict.reason == "PodUnschedulable")
    troubled.fails_at = troubled.created + scheduling_window;
  pods_.emplace(pod.key(), std::move(troubled));
}

void Dependents::forget(const Kind& kind, const Key& key) {
  const std::string name = kind.text();
  if (name == pod_kind) pods_.erase(key);
  if (name == replica_set_kind) replica_sets_.erase(key);
  if (name == storage_class_kind) class_waits_.erase(key);
}

void Dependents::keep_only(const Kind& kind, std::string_view ns, const std::set<Key>& present) {
  const auto is_gone = [&](const auto& entry) {
    return (ns.empty() || entry.first.ns == ns) && !present.contains(entry.first);
  };
  const std::string name = kind.text();
  if (name == pod_kind) std::erase_if(pods_, is_gone);
  if (name == replica_set_kind) std::erase_if(replica_sets_, is_gone);
  if (name == storage_class_kind) std::erase_if(class_waits_, is_gone);
}

bool Dependents::binds_on_first_use(const Json& claim) const {
  const auto found =
      class_waits_.find({.name = std::string{string_at(claim, "/spec/storageClassName")}});
  return found != class_waits_.end() && found->second;
}

const Dependents::Revision* Dependents::newest_revision(std::string_view deployment_uid) const {
  const Revision* newest = nullptr;
  for (const auto& [key, revision] : replica_sets_) {
    if (revision.owner_uid != deployment_uid) continue;
    if (newest == nullptr ||
        std::tie(revision.number, revision.created) > std::tie(newest->number, newest->created)) {
      newest = &revision;
    }
  }
  return newest;
}

void Dependents::explain(const Kind& kind, const Json& workload, WallTime now,
                         StatusVerdict& verdict) const {
  if (verdict.status != ObjectStatus::in_progress && verdict.status != ObjectStatus::failed) return;
  const std::string name = kind.text();
  std::string_view owner = string_at(workload, "/metadata/uid");
  if (const Revision* newest = name == "Deployment.apps" ? newest_revision(owner) : nullptr) {
    owner = newest->uid;
    // The Deployment's controller copies this in time.
    if (verdict.message.find(newest->refusal) == std::string::npos)
      add_remark(verdict, newest->refusal);
  }
  const bool inherits = verdict.status == ObjectStatus::in_progress &&
                        (name == replica_set_kind || name == "StatefulSet.apps");
  const auto fails_owner = [&](const TroubledPod& pod) {
    return inherits && !pod.failure.empty() && pod.fails_at <= now;
  };
  const auto rank = [&](const TroubledPod& pod) {
    return std::tuple{fails_owner(pod), !pod.merely_slow, pod.created};
  };

  auto worst = pods_.end();
  for (auto next = pods_.begin(); next != pods_.end(); ++next) {
    if (next->second.owner_uid != owner) continue;
    if (worst == pods_.end() || rank(next->second) > rank(worst->second)) worst = next;
  }
  if (worst == pods_.end()) return;
  const auto& [key, pod] = *worst;
  if (fails_owner(pod)) verdict = failed(pod.failure, verdict.message);
  add_remark(verdict, fmt::format("Pod {}: {}", key.name, pod.trouble));
}

}  // namespace keelson::judging
