#include "model/status/dependents.hpp"
#include "model/status/kstatus.hpp"
#include "model/status/refinements.hpp"
#include "model/status/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace keelson::judging {
namespace {

constexpr std::string_view hash_label = "/metadata/labels/controller-revision-hash";
constexpr std::string_view revision_annotation =
    "/metadata/annotations/deployment.kubernetes.io~1revision";

enum class Source : std::uint8_t {
  other,
  pods,
  replica_sets,
  controller_revisions,
  storage_classes,
  warnings,
  job_events
};

Source source_of(const Scope& scope) {
  if (scope.selector) {
    if (scope == warnings_in(scope.ns)) return Source::warnings;
    return scope == job_events_in(scope.ns) ? Source::job_events : Source::other;
  }
  const std::string name = scope.kind.version == "*" ? scope.kind.text() : "";
  if (name == "Pod") return Source::pods;
  if (name == "ReplicaSet.apps") return Source::replica_sets;
  if (name == "ControllerRevision.apps") return Source::controller_revisions;
  return name == "StorageClass.storage.k8s.io" ? Source::storage_classes : Source::other;
}

WallTime creation_time(const Json& object) {
  const auto created = parse_time(string_at(object, "/metadata/creationTimestamp"));
  return created ? *created : WallTime{};
}

/// The cause that a condition gives, if the object has it.
std::string cause_of(const Json& object, std::string_view type, std::string_view status) {
  for (const ConditionView& entry : conditions_of(object)) {
    if (entry.is(type, status)) return describe_cause(entry.reason, entry.message);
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

void add_warning(StatusVerdict& verdict, const EventIndex::Event* event) {
  if (event == nullptr) return;
  if (!event->message.empty() && verdict.message.find(event->message) != std::string::npos) return;
  add_cause(verdict, "Warning", describe_cause(event->reason, event->message));
}

}  // namespace

std::vector<Scope> explaining_scopes(const Kind& kind, const std::string& ns) {
  const std::string name = kind.text();
  const Scope pods{{"*", "Pod"}, ns};
  if (name == "Deployment.apps") return {{{"apps/*", "ReplicaSet"}, ns}, pods};
  if (name == "DaemonSet.apps") return {{{"apps/*", "ControllerRevision"}, ns}, pods};
  if (name == "PersistentVolumeClaim") return {Scope{{"storage.k8s.io/*", "StorageClass"}}};
  if (is_among(name, "Job.batch ReplicaSet.apps ReplicationController StatefulSet.apps")) {
    return {pods};
  }
  return {};
}

Scope warnings_in(const std::string& ns) {
  return {{"*", "Event"}, ns, StatusSelector{.fields = "type=Warning"}};
}

Scope job_events_in(const std::string& ns) {
  return {{"*", "Event"}, ns, StatusSelector{.fields = "involvedObject.kind=Job"}};
}

bool may_pass(const StatusVerdict& verdict) {
  return verdict.reason == "ContainerCrashLooping" || verdict.reason == "PodUnschedulable";
}

void Dependents::observe(const Scope& scope, const Object& object) {
  const Json& json = object.json;
  const auto revision = [&](std::string_view number) {
    return Revision{.name = object.key().name,
                    .uid = std::string{object.uid()},
                    .hash = std::string{string_at(json, hash_label)},
                    .number = lenient_integer_at(json, number).value_or(0),
                    .created = creation_time(json),
                    .refusal = cause_of(json, "ReplicaFailure", "True")};
  };
  switch (source_of(scope)) {
    case Source::pods: return observe_pod(scope.kind, object);
    case Source::replica_sets:
      return replica_sets_.put(object.key(), owner_of(json), revision(revision_annotation));
    case Source::controller_revisions:
      return controller_revisions_.put(object.key(), owner_of(json), revision("/revision"));
    case Source::storage_classes:
      return class_waits_.put(object.key(), object.key().name,
                              string_at(json, "/volumeBindingMode") == "WaitForFirstConsumer");
    case Source::warnings: return warnings_.observe(object);
    case Source::job_events: return job_events_.observe(object);
    case Source::other: break;
  }
}

void Dependents::observe_pod(const Kind& kind, const Object& pod) {
  pods_.erase(pod.key());
  // Judged at the end of time, so that it need not be judged again as it ages.
  const StatusVerdict verdict =
      judge(kind, pod.json, {.kstatus = inheritance_ == Inheritance::kstatus}, {}, WallTime::max());
  TroubledPod troubled{.uid = std::string{pod.uid()},
                       .created = creation_time(pod.json),
                       .revision_hash = std::string{string_at(pod.json, hash_label)},
                       .template_generation = std::string{string_at(
                           pod.json, "/metadata/labels/pod-template-generation")},
                       .trouble = pod_trouble(pod.json)};
  troubled.merely_slow = troubled.trouble.empty();
  if (troubled.merely_slow && verdict.status != ObjectStatus::current)
    troubled.trouble = verdict.message;
  if (troubled.trouble.empty() || verdict.status == ObjectStatus::terminating) return;
  if (may_pass(verdict)) troubled.failure = verdict.reason;
  if (verdict.reason == "PodUnschedulable")
    troubled.fails_at = troubled.created + scheduling_window;
  pods_.put(pod.key(), owner_of(pod.json), std::move(troubled));
}

void Dependents::forget(const Scope& scope, const Key& key) {
  switch (source_of(scope)) {
    case Source::pods: return pods_.erase(key);
    case Source::replica_sets: return replica_sets_.erase(key);
    case Source::controller_revisions: return controller_revisions_.erase(key);
    case Source::storage_classes: return class_waits_.erase(key);
    case Source::warnings: return warnings_.forget(key);
    case Source::job_events: return job_events_.forget(key);
    case Source::other: break;
  }
}

void Dependents::keep_only(const Scope& scope, const std::set<Key>& present) {
  switch (source_of(scope)) {
    case Source::pods: return pods_.keep_only(scope.ns, present);
    case Source::replica_sets: return replica_sets_.keep_only(scope.ns, present);
    case Source::controller_revisions: return controller_revisions_.keep_only(scope.ns, present);
    case Source::storage_classes: return class_waits_.keep_only(scope.ns, present);
    case Source::warnings: return warnings_.keep_only(scope.ns, present);
    case Source::job_events: return job_events_.keep_only(scope.ns, present);
    case Source::other: break;
  }
}

bool Dependents::binds_on_first_use(const Json& claim) const {
  const auto& found = class_waits_.of(string_at(claim, "/spec/storageClassName"));
  return !found.empty() && found.begin()->second;
}

std::optional<StatusVerdict> Dependents::outcome_of_removed(const Involved& job) const {
  const EventIndex::Event* event = job_events_.newest(job);
  return event == nullptr ? std::nullopt : outcome_in(*event);
}

const Dependents::Revision* Dependents::newest(const std::map<Key, Revision>& revisions) {
  const auto found = std::ranges::max_element(revisions, {}, [](const auto& entry) {
    return std::pair{entry.second.number, entry.second.created};
  });
  return found == revisions.end() ? nullptr : &found->second;
}

/// Gives the uid of the ReplicaSet whose Pods count, if that is known.
std::string_view Dependents::explain_revision(const Object& deployment,
                                              StatusVerdict& verdict) const {
  const Revision* revision = newest(replica_sets_.of(deployment.uid()));
  if (revision == nullptr) return {};
  const bool unread = lenient_integer_at(deployment.json, revision_annotation) > revision->number;
  // For a moment after a new rollout begins, the condition still names the one that gave up.
  const std::string blame = cause_of(deployment.json, "Progressing", "False");
  const bool blames_earlier =
      blame.find("ReplicaSet \"") != std::string::npos &&
      unread == (blame.find('"' + revision->name + '"') != std::string::npos);
  if (verdict.reason == "ProgressDeadlineExceeded" && blames_earlier &&
      inheritance_ != Inheritance::kstatus) {
    verdict = in_progress("ReplicaSetNotAvailable", "Only an earlier rollout has timed out");
  }
  if (unread) return {};
  // The Deployment's controller copies this in time.
  if (verdict.message.find(revision->refusal) == std::string::npos) {
    add_cause(verdict, "", revision->refusal);
  }
  return revision->uid;
}

/// Whether the Pod is of an earlier revision, and due to be replaced.
bool Dependents::is_superseded(const TroubledPod& pod, std::string_view kind,
                               const Object& workload) const {
  if (string_at(workload.json, "/spec/updateStrategy/type") == "OnDelete") return false;
  const auto known = [](std::string_view left, std::string_view right) {
    return left.empty() || right.empty() ? std::nullopt : std::optional{left == right};
  };
  if (kind == "StatefulSet.apps") {
    return known(pod.revision_hash, string_at(workload.json, "/status/updateRevision")) == false;
  }
  // Either of these makes a DaemonSet's Pod up to date. After a rollback only the hash does.
  const Revision* revision = newest(controller_revisions_.of(workload.uid()));
  const auto same_hash =
      known(pod.revision_hash, revision == nullptr ? std::string_view{} : revision->hash);
  const auto same_generation = known(
      pod.template_generation,
      string_at(workload.json, "/metadata/annotations/deprecated.daemonset.template.generation"));
  return (same_hash.has_value() || same_generation.has_value()) && same_hash != true &&
         same_generation != true;
}

bool Dependents::inherits(std::string_view kind, std::string_view failure) const {
  if (inheritance_ == Inheritance::none || failure.empty()) return false;
  if (kind == "ReplicaSet.apps" || kind == "StatefulSet.apps") return true;
  if (inheritance_ == Inheritance::kstatus || kind == "Job.batch") return false;
  return kind == "ReplicationController" || inheritance_ == Inheritance::all ||
         failure == "ContainerCrashLooping";
}

void Dependents::explain(const Kind& kind, const Object& object, WallTime now,
                         StatusVerdict& verdict) const {
  if (verdict.status != ObjectStatus::in_progress && verdict.status != ObjectStatus::failed) return;
  const std::string name = kind.text();
  std::string_view owner = explaining_scopes(kind, "").empty() ? "" : object.uid();
  if (name == "Deployment.apps") owner = explain_revision(object, verdict);
  const bool any_revision = inheritance_ == Inheritance::kstatus;
  // Until its controller has seen this generation, every Pod is of an earlier one.
  const bool may_fail = verdict.status == ObjectStatus::in_progress &&
                        (any_revision || verdict.reason != "LatestGenerationNotObserved");

  struct Candidate {
    const Key* key = nullptr;
    const TroubledPod* pod = nullptr;
    const EventIndex::Event* warning = nullptr;
    bool present = false;  ///< Of the present revision.
    bool fails = false;
    [[nodiscard]] auto rank() const {
      return std::tuple{fails,
                        fails && pod->failure == "ContainerCrashLooping",
                        present,
                        !pod->merely_slow,
                        warning != nullptr,
                        pod->created};
    }
  };
  Candidate worst;
  for (const auto& [key, pod] : pods_.of(owner)) {
    Candidate next{.key = &key,
                   .pod = &pod,
                   .warning = warnings_.newest({"Pod", key, pod.uid}),
                   .present = any_revision || !is_superseded(pod, name, object)};
    next.fails = may_fail && next.present && inherits(name, pod.failure) && pod.fails_at <= now;
    if (worst.pod == nullptr || next.rank() > worst.rank()) worst = next;
  }
  const EventIndex::Event* warning = warnings_.newest({kind.name, object.key(), object.uid()});
  if (worst.pod != nullptr) {
    if (worst.fails) verdict = failed(worst.pod->failure, verdict.message);
    if (!worst.pod->merely_slow) verdict.cause = worst.pod->trouble;
    add_remark(verdict, fmt::format("Pod {}: {}", worst.key->name, worst.pod->trouble));
    if (warning == nullptr || (worst.warning != nullptr && worst.warning->time >= warning->time)) {
      warning = worst.warning;
    }
  }
  add_warning(verdict, warning);
}

}  // namespace keelson::judging
