#include "model/status/tracker.hpp"
#include "model/status/objects.hpp"

namespace keelson::test {
namespace {

using judging::Tracker;
using std::chrono::seconds;

Kind any_version(const Object& object) {
  Kind kind = object.kind();
  kind.version = "*";
  return kind;
}

Result<Ref<Resource>> served_as(bool namespaced) {
  return std::make_shared<const Resource>(Resource{.namespaced = namespaced});
}

Tracker tracking(const std::vector<StatusTarget>& targets, judging::TrackerOptions options = {}) {
  Tracker tracker{targets, std::move(options)};
  for (const Kind& kind : tracker.unserved_kinds()) must(tracker.serve(kind, served_as(true)));
  return tracker;
}

Object named(std::string_view type, const std::string& name, const std::string& members,
             const std::string& metadata = "") {
  return an_object(type, "metadata: {namespace: default, name: " + name + ", uid: " + name + ", " +
                             metadata + "}, " + members);
}

Object pod_waiting(const std::string& name, const std::string& owner, const std::string& reason,
                   const std::string& metadata = "") {
  return named("v1 Pod", name,
               "status: {phase: Running, containerStatuses: [{name: c, state: {waiting: {reason: " +
                   reason + "}}}]}",
               "ownerReferences: [{controller: true, uid: " + owner + "}], " + metadata);
}

void show(Tracker& tracker, const Object& object) {
  tracker.observe({any_version(object)}, object);
}

StatusVerdict first_verdict(Tracker& tracker, seconds after = {}) {
  return tracker.report(noon() + after).resources.at(0).verdict;
}

Object event_about(const std::string& kind, const std::string& name, const std::string& reason,
                   char second, const std::string& uid = "") {
  return named("v1 Event", name + second,
               "involvedObject: {namespace: default, kind: " + kind + ", name: " + name +
                   ", uid: " + (uid.empty() ? name : uid) + "}, reason: " + reason +
                   ", lastTimestamp: '2025-01-01T00:00:0" + second + "Z'");
}

bool gives_up(Tracker& tracker, seconds after) {
  return tracker.report(noon() + after).status == ObjectStatus::failed &&
         tracker.has_lasting_failure(noon() + after);
}

}  // namespace

TEST_CASE("targets are placed in namespaces as kubectl places them", "[status]") {
  const Kind map{"*", "ConfigMap"};
  const Kind node{"*", "Node"};
  const std::vector<StatusTarget> targets{{.kind = {"v1", "ConfigMap"}, .key = {"", "a"}},
                                          {.kind = node, .key = {"stray", "n"}},
                                          {.kind = map, .key = {"shop", "a"}},
                                          {.kind = map, .key = {"other", "a"}, .origin = "f:9"}};
  Tracker tracker{targets, {.default_ns = "shop"}};
  must(tracker.serve(map, served_as(true)));
  must(tracker.serve(node, served_as(false)));
  std::string rows;
  for (const auto& row : tracker.report(noon()).resources) rows += row.key.text() + " ";
  CHECK(rows == "shop/a n other/a ");

  Tracker confined{targets, {.default_ns = "shop", .only_default_ns = true}};
  CHECK(confined.serve(node, served_as(false)).has_value());
  CHECK(error_of(confined.serve(map, served_as(true))).text() ==
        R"(f:9: ConfigMap a is in namespace "other", but "shop" was asked for)");
}

TEST_CASE("a kind that is not served is a row, and counts as deleted", "[status]") {
  const Kind widget{"example.com/*", "Widget"};
  const std::vector<StatusTarget> targets{{.kind = widget, .key = {"", "w"}}};
  const Result<Ref<Resource>> absent = Error{Errc::unknown_kind, "no"};
  Tracker tracker{targets, {}};
  must(tracker.serve(widget, absent));
  CHECK(brief(first_verdict(tracker)) == "Unknown UnknownKind");
  CHECK(tracker.scopes().empty());
  must(tracker.serve(widget, served_as(false)));
  CHECK(tracker.scopes().at({widget, ""}).targets == std::set<Key>{{"", "w"}});

  Tracker deletion{targets, {.goal = WaitGoal::deleted}};
  must(deletion.serve(widget, Error{Errc::server_error, "the group did not answer"}));
  CHECK(deletion.report(noon()).status == ObjectStatus::unknown);
  must(deletion.serve(widget, absent));
  CHECK(deletion.report(noon()).status == ObjectStatus::not_found);
}

TEST_CASE("the most scattered kind goes cluster-wide once watches would pass 32", "[status]") {
  const auto watches = [](int namespaces) {
    std::vector<StatusTarget> targets{{.kind = {"v1", "Secret"}, .key = {"a", "s"}},
                                      {.kind = {"v1", "Secret"}, .key = {"b", "s"}}};
    for (int number = 0; number < namespaces; ++number) {
      targets.push_back({.kind = {"v1", "ConfigMap"}, .key = {std::to_string(number), "m"}});
    }
    Tracker tracker = tracking(targets);
    tracker.fit_watch_budget();
    return tracker.scopes().size();
  };
  CHECK(watches(30) == 32);
  CHECK(watches(31) == 3);
}

TEST_CASE("a Job keeps its outcome once it is removed", "[status]") {
  const Kind job{"batch/*", "Job"};
  const auto after_removal = [&](const std::string& condition, judging::TrackerOptions options) {
    Tracker tracker = tracking({{.kind = job, .key = {"", "j"}}}, std::move(options));
    show(tracker, named("batch/v1 Job", "j",
                        "status: {conditions: [{status: 'True', type: " + condition + "}]}"));
    tracker.forget({job}, {"default", "j"});
    tracker.complete({job, "default"}, {});
    return brief(first_verdict(tracker));
  };
  CHECK(after_removal("Complete", {}) == "Current");
  CHECK(after_removal("Failed", {}) == "Failed JobFailed");
  CHECK(after_removal("Suspended", {}) == "NotFound");
  CHECK(after_removal("Complete", {.rules = {.kstatus = true}}) == "NotFound");
  CHECK(after_removal("Complete", {.goal = WaitGoal::deleted}) == "NotFound");
}

TEST_CASE("a stalled Deployment is explained by the newest Pod of its newest revision",
          "[status]") {
  Tracker tracker = tracking({{.kind = {"apps/v1", "Deployment"}, .key = {"", "web"}}});
  CHECK(tracker.scopes().size() == 1);
  show(tracker, named("apps/v1 Deployment", "web", ""));
  CHECK(brief(first_verdict(tracker)) == "InProgress LessReplicas");
  CHECK(tracker.scopes().at({{"*", "Pod"}, "default"}).everything);

  for (const std::string revision : {"9", "10"}) {
    show(tracker, named("apps/v1 ReplicaSet", "r" + revision, "",
                        "ownerReferences: [{uid: web}],"
                        " annotations: {deployment.kubernetes.io/revision: '" +
                            revision + "'}"));
  }
  const auto born = [](char day) {
    return std::string{"creationTimestamp: '2025-01-0"} + day + "T00:00:00Z', ";
  };
  show(tracker, pod_waiting("a", "r10", "InvalidImageName", born('1')));
  show(tracker, pod_waiting("b", "r10", "ImagePullBackOff", born('2')));
  show(tracker, pod_waiting("c", "r9", "Superseded", born('3')));
  show(tracker, pod_waiting("d", "r10", "Leaving", born('4') + "deletionTimestamp: x"));
  show(tracker, pod_waiting("e", "another", "Foreign", born('5')));
  show(tracker, pod_waiting("f", "r10", "ContainerCreating", born('6')));
  CHECK(first_verdict(tracker).message == "Replicas: 0/1; Pod b: ImagePullBackOff (container c)");
  show(tracker, pod_waiting("c", "r9", "CrashLoopBackOff", born('3')));
  CHECK(brief(first_verdict(tracker)) == "InProgress LessReplicas");
  show(tracker, pod_waiting("a", "r10", "CrashLoopBackOff", born('1')));
  tracker.complete({{"*", "Pod"}, "default"}, {{"default", "a"}});
  CHECK(contains(first_verdict(tracker).message, "Pod a: CrashLoopBackOff"));
  CHECK(brief(first_verdict(tracker)) == "Failed ContainerCrashLooping");
  show(tracker, pod_waiting("a", "r10", "ContainerCreating"));
  CHECK(contains(first_verdict(tracker).message, "Pod a: Running, but not ready"));

  show(
      tracker,
      named(
          "apps/v1 ReplicaSet", "r11",
          "status: {conditions: [{type: ReplicaFailure, status: 'True', message: quota}]}",
          "ownerReferences: [{uid: web}], annotations: {deployment.kubernetes.io/revision: '11'}"));
  CHECK(first_verdict(tracker).message == "Replicas: 0/1; quota");
}

TEST_CASE("a failure read off a Pod must outlast the grace period", "[status]") {
  Tracker tracker = tracking({{.kind = {"apps/v1", "StatefulSet"}, .key = {"", "db"}}},
                             {.failure_grace = seconds{30}});
  show(tracker, named("apps/v1 StatefulSet", "db", ""));
  tracker.complete({{"apps/*", "StatefulSet"}, "default"}, {{"default", "db"}});
  tracker.complete({{"*", "Pod"}, "default"}, {});
  tracker.complete(judging::warnings_in("default"), {});
  show(tracker, pod_waiting("db-0", "db", "CrashLoopBackOff"));
  CHECK(brief(first_verdict(tracker)) == "Failed ContainerCrashLooping");
  CHECK_FALSE(gives_up(tracker, seconds{29}));

  show(tracker, pod_waiting("db-0", "db", "CrashLoopBackOff", "deletionTimestamp: x"));
  CHECK(brief(first_verdict(tracker, seconds{29})) == "InProgress LessReplicas");
  show(tracker, pod_waiting("db-0", "db", "CrashLoopBackOff"));
  CHECK_FALSE(gives_up(tracker, seconds{30}));
  CHECK_FALSE(gives_up(tracker, seconds{59}));
  CHECK(gives_up(tracker, seconds{60}));
}

TEST_CASE("any other failure waits only briefly, for its explanation", "[status]") {
  const Kind job{"batch/*", "Job"};
  Tracker tracker = tracking({{.kind = job, .key = {"", "j"}}}, {.failure_grace = seconds{30}});
  show(tracker,
       named("batch/v1 Job", "j", "status: {conditions: [{type: Failed, status: 'True'}]}"));
  tracker.complete({job, "default"}, {{"default", "j"}});
  CHECK_FALSE(gives_up(tracker, seconds{0}));
  CHECK(gives_up(tracker, seconds{3}));
  tracker.set_problem({{"*", "Pod"}, "default"}, Error{Errc::forbidden, "no Pods for you"});
  tracker.complete(judging::warnings_in("default"), {});
  CHECK(gives_up(tracker, seconds{0}));
  CHECK_FALSE(tracker.report(noon()).problem.has_value());
}

TEST_CASE("a failure waits briefly for kinds that are still being discovered", "[status]") {
  const Kind pod{"*", "Pod"};
  Tracker tracker{{{.kind = pod, .key = {"", "p"}}, {.kind = {"*", "Secret"}, .key = {"", "s"}}},
                  {}};
  must(tracker.serve(pod, served_as(true)));
  show(tracker, named("v1 Pod", "p", "status: {phase: Failed}"));
  tracker.complete({pod, "default"}, {{"default", "p"}});
  CHECK_FALSE(gives_up(tracker, seconds{0}));
  CHECK(gives_up(tracker, seconds{3}));
}

TEST_CASE("a claim that waits for its first consumer says so", "[status]") {
  const auto verdict = [](const std::string& mode, bool skip, const std::string& metadata = "") {
    Tracker tracker = tracking({{.kind = {"v1", "PersistentVolumeClaim"}, .key = {"", "c"}}},
                               {.rules = {.skip_unused_claims = skip}});
    show(tracker, named("v1 PersistentVolumeClaim", "c",
                        "spec: {storageClassName: s}, status: {phase: Pending}", metadata));
    show(tracker, an_object("storage.k8s.io/v1 StorageClass",
                            "metadata: {name: s}, volumeBindingMode: " + mode));
    return brief(first_verdict(tracker));
  };
  CHECK(verdict("WaitForFirstConsumer", false) == "InProgress WaitForFirstConsumer");
  CHECK(verdict("WaitForFirstConsumer", true) == "Current");
  CHECK(verdict("Immediate", true) == "InProgress NotBound");
  CHECK(verdict("WaitForFirstConsumer", true,
                "annotations: {volume.kubernetes.io/selected-node: n1}") == "InProgress NotBound");
}

TEST_CASE("only a Pod of the present revision fails its workload", "[status]") {
  const auto verdict = [](const Object& workload, const std::string& labels, bool kstatus = false) {
    Tracker tracker =
        tracking({{.kind = workload.kind(), .key = {"", "w"}}}, {.rules = {.kstatus = kstatus}});
    show(tracker, workload);
    show(tracker, named("apps/v1 ControllerRevision", "r", "revision: 3",
                        "ownerReferences: [{uid: w}], labels: {controller-revision-hash: new}"));
    show(tracker, pod_waiting("p", "w", "CrashLoopBackOff", "labels: {" + labels + "}"));
    return first_verdict(tracker).status;
  };
  using enum ObjectStatus;
  const Object daemons = named("apps/v1 DaemonSet", "w", "",
                               "annotations: {deprecated.daemonset.template.generation: '3'}");
  CHECK(verdict(daemons, "pod-template-generation: '3'") == failed);
  CHECK(verdict(daemons, "pod-template-generation: '3'", true) == in_progress);
  CHECK(verdict(daemons, "pod-template-generation: '2', controller-revision-hash: old") ==
        in_progress);
  CHECK(verdict(daemons, "pod-template-generation: '1', controller-revision-hash: new") == failed);
  const Object set = named("apps/v1 StatefulSet", "w", "status: {updateRevision: new}");
  CHECK(verdict(set, "controller-revision-hash: new") == failed);
  CHECK(verdict(set, "controller-revision-hash: old") == in_progress);
  CHECK(verdict(set, "controller-revision-hash: old", true) == failed);
  CHECK(
      verdict(named("apps/v1 StatefulSet", "w", "status: {observedGeneration: 1}", "generation: 2"),
              "") == in_progress);
}

TEST_CASE("an earlier rollout's timeout does not fail the next", "[status]") {
  const auto verdict = [](const std::string& blamed) {
    Tracker tracker = tracking({{.kind = {"apps/v1", "Deployment"}, .key = {"", "web"}}});
    show(tracker, named("apps/v1 Deployment", "web",
                        "status: {conditions: [{type: Progressing, status: 'False', reason:"
                        " ProgressDeadlineExceeded, message: 'ReplicaSet \"" +
                            blamed + "\" has timed out'}]}"));
    show(tracker, named("apps/v1 ReplicaSet", "new", "", "ownerReferences: [{uid: web}]"));
    return brief(first_verdict(tracker));
  };
  CHECK(verdict("new") == "Failed ProgressDeadlineExceeded");
  CHECK(verdict("old") == "InProgress ReplicaSetNotAvailable");
}

TEST_CASE("an unschedulable Pod has a grace of its own, if one is given", "[status]") {
  const auto stuck = [](const std::string& kind, std::optional<Duration> grace) {
    Tracker tracker = tracking({{.kind = {"apps/v1", kind}, .key = {"", "w"}}},
                               {.failure_grace = seconds{30}, .scheduling_grace = grace});
    show(tracker, named("apps/v1 " + kind, "w", ""));
    show(tracker,
         named("v1 Pod", "p",
               "status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False',"
               " reason: Unschedulable}]}",
               "ownerReferences: [{uid: w}]"));
    CHECK_FALSE(gives_up(tracker, seconds{0}));
    return tracker;
  };
  Tracker plain = stuck("DaemonSet", std::nullopt);
  CHECK_FALSE(gives_up(plain, seconds{9999}));
  for (const std::string kind : {"DaemonSet", "StatefulSet"}) {
    Tracker patient = stuck(kind, seconds{600});
    CHECK_FALSE(gives_up(patient, seconds{599}));
    CHECK(gives_up(patient, seconds{603}));
  }
  Tracker crashing = stuck("StatefulSet", seconds{600});
  show(crashing, pod_waiting("q", "w", "CrashLoopBackOff"));
  CHECK_FALSE(gives_up(crashing, seconds{100}));
  CHECK(gives_up(crashing, seconds{133}));
}

TEST_CASE("a deletion is of one object, whatever takes its name", "[status]") {
  const Kind map{"*", "ConfigMap"};
  const Object next = an_object("v1 ConfigMap", "metadata: {namespace: default, name: a, uid: b}");
  for (const bool saw_it_go : {true, false}) {
    Tracker tracker = tracking({{.kind = map, .key = {"", "a"}}}, {.goal = WaitGoal::deleted});
    show(tracker, named("v1 ConfigMap", "a", ""));
    CHECK(first_verdict(tracker).status != ObjectStatus::not_found);
    if (saw_it_go) tracker.forget({map}, {"default", "a"});
    show(tracker, next);
    show(tracker, next);
    CHECK(brief(first_verdict(tracker)) == "NotFound");
  }
}

TEST_CASE("the newest warning about an object or its Pod is quoted", "[status]") {
  Tracker tracker = tracking({{.kind = {"apps/v1", "StatefulSet"}, .key = {"", "db"}}});
  show(tracker, named("apps/v1 StatefulSet", "db", ""));
  show(tracker, pod_waiting("p", "db", "ContainerCreating"));
  const judging::Scope warnings = judging::warnings_in("default");
  tracker.observe(warnings, event_about("StatefulSet", "db", "FailedCreate", '1'));
  CHECK(first_verdict(tracker).message.ends_with("; Warning: FailedCreate"));
  tracker.observe(warnings, event_about("Pod", "p", "FailedMount", '2'));
  tracker.observe(warnings, event_about("Pod", "p", "OfItsNamesake", '3', "other"));
  CHECK(first_verdict(tracker).cause == "FailedMount");
}

TEST_CASE("a removed Job's newest Event may give its outcome", "[status]") {
  const Kind job{"batch/*", "Job"};
  const auto verdict = [&](const std::string& reason, const std::string& spec, bool asked = true) {
    Tracker tracker =
        tracking({{.kind = job,
                   .key = {"", "j"},
                   .manifest = std::make_shared<const Json>(an_object("batch/v1 Job", spec).json)}},
                 {.rules = {.job_events = asked}});
    tracker.complete({job, "default"}, {});
    tracker.observe(judging::job_events_in("default"), event_about("Job", "j", reason, '2'));
    tracker.observe(judging::job_events_in("default"), event_about("Job", "j", "Completed", '1'));
    return brief(first_verdict(tracker));
  };
  const std::string expires = "spec: {ttlSecondsAfterFinished: 0}";
  CHECK(verdict("Completed", expires) == "Current");
  CHECK(verdict("DeadlineExceeded", expires) == "Failed JobFailed");
  CHECK(verdict("SuccessfulCreate", expires) == "NotFound");
  CHECK(verdict("Completed", "") == "NotFound");
  CHECK(verdict("Completed", expires, false) == "NotFound");
}

TEST_CASE("a selector has a row for each match, and is not done with none", "[status]") {
  const judging::Scope scope{{"*", "ConfigMap"}, "default", StatusSelector{.labels = "a=b"}};
  Tracker tracker = tracking({{.kind = scope.kind, .selector = scope.selector}});
  const auto rows = [&] {
    std::string text;
    for (const auto& row : tracker.report(noon()).resources) {
      text += row.key.name + '=' + brief(row.verdict) + ' ';
    }
    return text;
  };
  CHECK(tracker.scopes().at(scope).selects);
  tracker.observe(scope, named("v1 ConfigMap", "b", ""));
  CHECK(rows() == "b=Current =Unknown ");
  tracker.complete(scope, {{"default", "b"}});
  tracker.observe(scope, named("v1 ConfigMap", "a", ""));
  show(tracker, named("v1 ConfigMap", "unselected", ""));
  CHECK(rows() == "a=Current b=Current ");
  tracker.forget(scope, {"default", "a"});
  CHECK(rows() == "b=Current ");
  tracker.forget(scope, {"default", "b"});
  CHECK(rows() == "=NotFound ");
}

TEST_CASE("a condition that was met stays met, for that object and generation", "[status]") {
  const Kind pod{"*", "Pod"};
  Tracker tracker =
      tracking({{.kind = pod, .key = {"", "p"}}},
               {.conditions = {must(WaitCondition::parse("jsonpath=status.phase=Running"))}});
  show(tracker, named("v1 Pod", "p", "status: {phase: Running}"));
  show(tracker, named("v1 Pod", "p", "status: {phase: Succeeded}"));
  CHECK(brief(first_verdict(tracker)) == "Current");
  show(tracker, named("v1 Pod", "p", "status: {phase: Failed}", "generation: 2"));
  CHECK(brief(first_verdict(tracker)) == "InProgress ConditionNotMet");
}

TEST_CASE("an outage keeps the verdicts and is reported beside them", "[status]") {
  const Kind map{"*", "ConfigMap"};
  Tracker tracker = tracking({{.kind = map, .key = {"", "a"}}, {.kind = map, .key = {"", "b"}}});
  show(tracker, named("v1 ConfigMap", "a", ""));
  tracker.set_problem({map, "default"}, Error{Errc::unreachable, "refused"});
  const StatusReport report = tracker.report(noon());
  CHECK(brief(report.resources.at(0).verdict) == "Current");
  CHECK(report.resources.at(1).verdict.message == "refused");
  CHECK(report.problem.has_value());
  tracker.set_problem({map, "default"}, std::nullopt);
  CHECK_FALSE(tracker.report(noon()).problem.has_value());
}

}  // namespace keelson::test
