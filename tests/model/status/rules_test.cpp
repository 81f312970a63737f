#include "model/status/rules.hpp"
#include "model/status/objects.hpp"

namespace keelson::test {

TEST_CASE("a Job is done only when it completes", "[status]") {
  const std::string complete = "status: {conditions: [{type: Complete, status: 'True'}]}";
  const std::string deleting = "metadata: {deletionTimestamp: x}, ";
  check_verdicts(
      {}, "batch/v1 Job",
      {
          {"status: {startTime: x, active: 1}", "InProgress JobRunning", "1 active"},
          {"spec: {suspend: true}, status: {conditions: [{type: Suspended, status: 'True'}]}",
           "InProgress JobSuspended"},
          {complete, "Current"},
          {"status: {conditions: [{type: Failed, status: 'True', reason: DeadlineExceeded}]}",
           "Failed JobFailed", "DeadlineExceeded"},
          {deleting + "spec: {ttlSecondsAfterFinished: 0}, " + complete, "Current"},
          {deleting + "spec: {ttlSecondsAfterFinished: 0}", "Terminating"},
          {deleting + complete, "Terminating"},
      });
}

TEST_CASE("a Pod says what is wrong with it", "[status]") {
  check_verdicts(
      {}, "v1 Pod",
      {
          {"status: {phase: Failed, containerStatuses:"
           " [{name: a, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}",
           "Failed PodFailed", "OOMKilled: exit code 137 (container a)"},
          {"status: {phase: Failed, reason: Evicted, message: no disk}", "Failed PodFailed",
           "Evicted: no disk"},
          {"status: {phase: Pending, containerStatuses:"
           " [{name: a, state: {waiting: {reason: ImagePullBackOff, message: no such tag}}}]}",
           "InProgress PodPending", "ImagePullBackOff: no such tag"},
          {"status: {phase: Pending, initContainerStatuses: [{name: setup, lastState: {terminated:"
           " {exitCode: 2}}, state: {waiting: {reason: CrashLoopBackOff}}}]}",
           "Failed ContainerCrashLooping", "CrashLoopBackOff (container setup, last exit code 2)"},
          {"status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False',"
           " reason: Unschedulable, message: 0/3 nodes}]}",
           "Failed PodUnschedulable", "0/3 nodes"},
          {"status: {phase: Succeeded}", "Current"},
      });
}

TEST_CASE("a condition from an earlier generation does not count", "[status]") {
  const auto with = [](const std::string& conditions) {
    return "metadata: {generation: 3}, status: {conditions: [" + conditions + "]}";
  };
  const std::string fresh = "{type: Ready, status: 'True', observedGeneration: 3}";
  const std::string stalled = "{type: Stalled, status: 'True', observedGeneration: 2}";
  check_verdicts(
      {}, "example.com/v1 Widget",
      {
          {with("{type: Ready, status: 'True', observedGeneration: 2}"),
           "InProgress LatestGenerationNotObserved",
           "Generation is 3, but its Ready condition is from generation 2"},
          {with(stalled), "InProgress LatestGenerationNotObserved"},
          {with(stalled + ", " + fresh), "Current"},
          {with("{type: Ready, status: 'False', observedGeneration: 1}, " + fresh), "Current",
           "warning: duplicate Ready conditions"},
          {with("{type: Ready, status: 'True'}"), "Current"},
          {with("{type: Seeded, status: 'True', observedGeneration: 1}"), "Current", "Assumed"},
      });
  check_verdicts({}, "v1 Pod",
                 {{"metadata: {generation: 2}, status: {phase: Running,"
                   " conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}",
                   "InProgress PodRunningNotReady", "from generation 1"}});
}

TEST_CASE("an observedGeneration written as a string is understood", "[status]") {
  const std::string start = "metadata: {generation: 3}, status: {observedGeneration: ";
  check_verdicts({}, "example.com/v1 Rollout",
                 {
                     {start + "'3'}", "Current"},
                     {start + "'2'}", "InProgress LatestGenerationNotObserved"},
                     {start + "74dbb4676d}", "Current", "\"74dbb4676d\" is not an integer"},
                     {start + "'8575574967'}", "Current", "ignored"},
                     {start + "null}", "Current"},
                 });
}

TEST_CASE("a verdict that rests on no evidence says so", "[status]") {
  CHECK(judge_status(an_object("example.com/v1 Widget", ""), {}, noon()).assumed);
  CHECK_FALSE(judge_status(an_object("v1 ConfigMap", ""), {}, noon()).assumed);
}

TEST_CASE("rollouts that are manual, paused or refused say so", "[status]") {
  const std::string manual = "spec: {updateStrategy: {type: OnDelete}}";
  check_verdicts({}, "apps/v1 StatefulSet",
                 {{manual, "InProgress LessReady", "manual"},
                  {manual + ", status: {readyReplicas: 1}", "Current", "manual"}});
  const std::string counted = manual +
                              ", metadata: {generation: 1}, status: {observedGeneration: 1,"
                              " desiredNumberScheduled: 2, numberReady: ";
  check_verdicts({}, "apps/v1 DaemonSet",
                 {{manual + ", metadata: {generation: 1}", "InProgress NoObservedGeneration"},
                  {counted + "1}", "InProgress LessReady", "manual"},
                  {counted + "2}", "Current", "manual"}});
  check_verdicts({.kstatus = true}, "apps/v1 DaemonSet",
                 {{counted + "2}", "InProgress LessCurrent"}});
  check_verdicts({}, "v1 ReplicationController",
                 {{"status: {conditions: [{type: ReplicaFailure, status: 'True', message: quota}]}",
                   "InProgress ReplicaFailure", "quota"}});
  check_verdicts(
      {}, "apps/v1 Deployment",
      {{"spec: {paused: true}", "InProgress LessReady", "paused"},
       {"spec: {replicas: '3'}, status: {replicas: 2.0}", "InProgress LessReplicas", "2/3"},
       {"spec: {replicas: many}", "InProgress LessReplicas", "/spec/replicas is not an integer"},
       {"spec: {paused: true}, status: {readyReplicas: 1}", "Current", "paused"},
       {"status: {conditions: [{type: ReplicaFailure, status: 'True', message: exceeded quota}]}",
        "InProgress LessReplicas", "exceeded quota"}});
}

TEST_CASE("strict rules wait for an address and for a first status", "[status]") {
  const std::string balancer = "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}";
  check_verdicts({}, "v1 Service", {{balancer, "Current", "no address"}});
  const StatusRules strict{.strict = true};
  check_verdicts(
      strict, "v1 Service",
      {{balancer, "InProgress NoLoadBalancerAddress"},
       {balancer + ", status: {loadBalancer: {ingress: [{hostname: lb}]}}", "Current", "lb"},
       {"", "Current"}});
  check_verdicts(strict, "example.com/v1 Widget",
                 {{"", "InProgress NoStatus"},
                  {"status: {}", "InProgress NoStatus"},
                  {"status: {size: 1}", "Current", "Assumed"}});
  check_verdicts(strict, "gateway.networking.k8s.io/v1 HTTPRoute", {{"", "InProgress NoStatus"}});
  check_verdicts(strict, "rbac.authorization.k8s.io/v1 Role", {{"", "Current"}});
  check_verdicts(strict, "networking.k8s.io/v1 Ingress",
                 {{"", "InProgress NoLoadBalancerAddress"},
                  {"status: {loadBalancer: {ingress: [{ip: 10.0.0.1}]}}", "Current"}});
  check_verdicts({}, "networking.k8s.io/v1 Ingress", {{"", "Current"}});
  check_verdicts(strict, "v1 ServiceAccount", {{"", "Current"}});
  const Object widget = an_object("example.com/v1 Widget", "");
  CHECK(brief(judging::judge(widget.kind(), widget.json, strict, {.has_status_subresource = false},
                             noon())) == "Current");
}

TEST_CASE("a rules file teaches other kinds", "[status]") {
  const StatusRules rules{.kinds = must(parse_kind_rules(R"(
group: example.com
kind: Database
current:
  - condition: Synced
  - {field: status.phase, in: [Healthy, 3, true]}
  - {field: .status.replicas, sameAs: /spec/replicas}
  - field: status.url
failed:
  - {condition: Valid, status: False, reason: BadSpec}
  - {field: status.phase, equals: Degraded}
message: status.note
)"))};
  const auto database = [](const std::string& status, const std::string& valid = "") {
    return "metadata: {generation: 2}, spec: {replicas: 2}, status: {" + status +
           ", conditions: [{type: Synced, status: 'True'}, " + valid + "]}";
  };
  const std::string up = "replicas: 2, url: u, phase: ";
  check_verdicts(
      rules, "example.com/v2 Database",
      {
          {"", "InProgress RuleNotMet", "no Synced condition"},
          {database(up + "Healthy"), "Current"},
          {database(up + "'3'"), "Current"},
          {database(up + "'True'"), "Current"},
          {database(up + "Starting"), "InProgress RuleNotMet", "/status/phase is \"Starting\""},
          {database("phase: Healthy, url: u"), "InProgress RuleNotMet", "/spec/replicas is 2"},
          {database("phase: Healthy, replicas: 2"), "InProgress RuleNotMet", "url is not set"},
          {database("phase: Degraded, note: disk full"), "Failed RuleFailed", "disk full"},
          {database(up + "Healthy", "{type: Valid, status: 'False', reason: BadSpec}"),
           "Failed RuleFailed", "Valid=False (BadSpec)"},
          {database(up + "Healthy", "{type: Valid, status: 'False', reason: Other}"), "Current"},
          {database("observedGeneration: 1, phase: Degraded"),
           "InProgress LatestGenerationNotObserved"},
          {"metadata: {generation: 2},"
           " status: {conditions: [{type: Synced, status: 'True', observedGeneration: 1}]}",
           "InProgress LatestGenerationNotObserved", "Synced"},
      });
  check_verdicts(rules, "other.example.com/v1 Database", {{"", "Current", "Assumed"}});
}

TEST_CASE("rules take lists, filters, wildcards and comparisons", "[status]") {
  const StatusRules rules{.kinds = must(parse_kind_rules(R"(
{group: "*.example.com", kind: "*", current: [{field: status.level, equals: "2"}]}
---
{group: db.example.com, kind: [A, B], when: [{field: spec.inert, equals: true}], current: exists}
---
group: db.example.com
kind: A
failed: [{field: "status.nodes[*].state", equals: Dead}]
inProgress: [{condition: Busy}]
current:
  - {field: 'status.nodes[?(@.role=="main")].state', equals: Up}
  - {field: status.nodes, atLeast: "spec.zones[*].count"}
  - {condition: Sound, of: "status.nodes[*]", optional: true}
---
{group: cert-manager.io, kind: Issuer, current: exists}
)"))};
  const auto nodes = [](const std::string& second, const std::string& more = "") {
    return "spec: {zones: [{count: 1}, {count: 1}]}, status: {nodes: [{role: main, state: Up}, " +
           second + "], " + more + "}";
  };
  check_verdicts(
      rules, "db.example.com/v1 A",
      {{"spec: {inert: 'true'}", "Current", "Exists"},
       {nodes("{state: Down}"), "Current"},
       {nodes(""), "InProgress RuleNotMet", "/status/nodes is 1, and spec.zones[*].count is 2"},
       {nodes("{role: main, state: Down}"), "InProgress RuleNotMet", "Down"},
       {nodes("{state: Dead}"), "Failed RuleFailed", "Dead"},
       {nodes("{}", "conditions: [{type: Busy, status: 'True'}]"), "InProgress RuleNotMet", "Busy"},
       {nodes("{conditions: [{type: Sound, status: 'False'}]}"), "InProgress RuleNotMet",
        "Sound=False in status.nodes[*]"}});
  check_verdicts(
      rules, "db.example.com/v1 B",
      {{"status: {level: 2}", "Current"}, {"status: {level: 3}", "InProgress RuleNotMet"}});
  check_verdicts(rules, "cert-manager.io/v1 Issuer", {{"", "Current"}});
  check_verdicts({}, "cert-manager.io/v1 Issuer", {{"", "InProgress NoStatus"}});
}

TEST_CASE("a value of an odd type is read for its meaning, or costs only itself", "[status]") {
  const auto with = [](const std::string& conditions) {
    return "status: {phase: Lit, conditions: " + conditions + "}";
  };
  const std::vector<VerdictRow> rows{
      {with("[{type: Ready, status: true}, {type: Dimmed, status: false}]"), "Current"},
      {with("[{type: Ready, status: false}]"), "InProgress", "Ready=False"},
      {with("[{type: Ready, status: 'false', reason: 7, message: {a: b}}]"), "InProgress"},
      {with("[7, {type: []}, {type: Ready, status: 'False', reason: R}]"), "InProgress R"},
      {with("{Ready: {status: 'False', reason: R}}"), "InProgress R"},
      {with("{Ready: false}"), "InProgress"},
      {with("{type: Ready, status: 'False'}"), "InProgress"},
      {with("none"), "Current"}};
  check_verdicts({}, "example.com/v1 Lighthouse", rows);
  check_verdicts({}, "example.com/v1 Lighthouse", {{"status: Failed", "InProgress Guessed"}});
  const StatusRules by_phase{
      .kinds = must(parse_kind_rules("{group: example.com, kind: Lighthouse, current: [{field: "
                                     "status.phase, equals: Lit}]}"))};
  for (const VerdictRow& row : rows) {
    check_verdicts(by_phase, "example.com/v1 Lighthouse", {{row.members, "Current"}});
    check_verdicts({.kstatus = true}, "example.com/v1 Lighthouse", {{row.members, "Unknown"}});
  }
}

TEST_CASE("a bad rule is refused with its place", "[status]") {
  const std::string head = "group: g\nkind: K\n";
  const std::string good = head + "current: [{condition: A}]\n";
  const std::vector<std::pair<std::string, std::string>> rows{
      {"kind: K", "r.yaml:1: group must be"},
      {"group: apps/v1\nkind: K", "no version"},
      {"group: g", "kind must"},
      {"# to do", "r.yaml: it holds no rules"},
      {"- a", "expected a mapping"},
      {head, "current must list at least one test"},
      {good + "faild: []", "unknown key \"faild\""},
      {good + "---\n" + good, "r.yaml:5: K.g already has a rule"},
      {good + "failed: [{condition: A, status: ok}]", "test 1 of failed: status must be"},
      {head + "current: [{field: 'a[0'}]", R"(expected "]" at column 4)"},
      {head + "current: [{field: a, optional: maybe}]", "optional must be"},
      {head + "current: [{condition: A, of: 'a[?(@.b=1)]'}]", "of must be a path"},
      {head + "current: []", "current must list"},
      {good + "---\n" + good + "when: [{field: a}]", "already has a rule"},
      {head + "current: [{field: a, equals: 1, in: [2]}]", "only one of"},
      {head + "current: [{field: a, in: []}]", "in must be"},
      {head + "current: {condition: A}", "current must be a list"},
  };
  for (const auto& [text, cause] : rows) {
    const Error error = error_of(parse_kind_rules(text, "r.yaml"));
    INFO(error.text());
    CHECK(error.code == Errc::bad_input);
    CHECK(contains(error.text(), cause));
  }
}

TEST_CASE("a set is as far along as its slowest member", "[status]") {
  using enum ObjectStatus;
  const auto of = [](WaitGoal goal, const std::vector<ObjectStatus>& statuses) {
    std::vector<ResourceStatus> rows;
    rows.reserve(statuses.size());
    for (const ObjectStatus status : statuses) rows.push_back({.verdict = {.status = status}});
    return judging::aggregate(rows, goal);
  };
  CHECK(of(WaitGoal::current, {}) == current);
  CHECK(of(WaitGoal::current, {unknown, failed}) == failed);
  CHECK(of(WaitGoal::current, {in_progress, unknown}) == unknown);
  CHECK(of(WaitGoal::current, {current, not_found, terminating}) == in_progress);
  CHECK(of(WaitGoal::deleted, {not_found, failed}) == in_progress);
  CHECK(of(WaitGoal::deleted, {not_found}) == not_found);
}

}  // namespace keelson::test
