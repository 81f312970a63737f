#include "model/status/objects.hpp"
#include "support/paths.hpp"

#include <fstream>

namespace keelson::test {
namespace {

void check_kstatus(std::string_view type, const std::vector<VerdictRow>& rows) {
  check_verdicts({.kstatus = true}, type, rows);
}

}  // namespace

TEST_CASE("every recorded answer of kstatus is reproduced", "[status]") {
  const auto path = upstream_data("status/cases.jsonl");
  if (!path) return;
  std::ifstream cases{*path};
  int count = 0;
  for (std::string line; std::getline(cases, line); ++count) {
    const Json recorded = json(line);
    const Object object{recorded.at("object")};
    const StatusVerdict verdict = judge_status(object, {.kstatus = true}, noon());
    INFO(string_at(recorded, "/name"));
    CHECK(to_string(verdict.status) == string_at(recorded, "/status"));
    CHECK(verdict.reason == string_at(recorded, "/reason"));
    // The wording is ours, except where it is a condition's.
    const Json* conditions = find_at(object.json, "/status/conditions");
    if (verdict.reason.empty() || conditions == nullptr || !conditions->is_array()) continue;
    for (const Json& condition : conditions->get_array()) {
      if (string_at(condition, "/reason") == verdict.reason &&
          string_at(condition, "/message") == string_at(recorded, "/message")) {
        CHECK(verdict.message == string_at(recorded, "/message"));
      }
    }
  }
  CHECK(count == 438);
}

TEST_CASE("kstatus: any kind", "[status]") {
  check_kstatus(
      "example.com/v1 Widget",
      {
          {"metadata: {deletionTimestamp: x, finalizers: [a, b]}", "Terminating", "a, b"},
          {"metadata: {deletionTimestamp: null}", "Unknown", "deletionTimestamp"},
          {"metadata: {generation: 2}, status: {observedGeneration: 3}",
           "InProgress LatestGenerationNotObserved", "is 2, but its controller has observed 3"},
          {"metadata: {generation: 2}, status: {observedGeneration: '2'}", "Unknown", "integer"},
          {"status: {observedGeneration: '2'}", "Current", "Assumed"},
          {"status: {conditions: [{type: Reconciling, status: 'True', reason: R, message: m},"
           " {type: Stalled, status: 'True'}]}",
           "InProgress R", "m"},
          {"status: {conditions: [{type: Ready, status: 'True'},"
           " {type: Stalled, status: 'True', reason: S}]}",
           "Failed S"},
          {"status: {conditions: [null, {type: Ready, status: 'True'}]}", "Current", "Ready"},
          {"status: {conditions: [{type: Ready, status: Unknown, reason: U}]}", "InProgress U"},
          {"status: {conditions: [{type: Ready, status: true}]}", "Unknown",
           "conditions[0].status"},
          {"status: {conditions: {}}", "Unknown", "not a list"},
          {"status: fine", "Unknown", "not an object"},
      });
}

TEST_CASE("kstatus: Deployment", "[status]") {
  const std::string up = "status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1";
  const std::string ready = up + ", readyReplicas: 1";
  const std::string available = ready + ", conditions: [{type: Available, status: 'True'}";
  const std::string deadline = "spec: {progressDeadlineSeconds: 600}, ";
  check_kstatus(
      "apps/v1 Deployment",
      {
          {"status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}",
           "Failed ProgressDeadlineExceeded"},
          {"spec: {replicas: 3}, status: {replicas: 2}", "InProgress LessReplicas", "2/3"},
          {"status: {replicas: 1}", "InProgress LessUpdated", "0/1"},
          {"status: {replicas: 3, updatedReplicas: 1}", "InProgress ExtraPods", "2"},
          {"status: {replicas: 1, updatedReplicas: 1}", "InProgress LessAvailable"},
          {up + "}", "InProgress LessReady"},
          {deadline + available + "]}", "InProgress ReplicaSetNotAvailable"},
          {ready + "}", "InProgress DeploymentNotAvailable"},
          {available + "]}", "Current"},
          {deadline + available +
               ", {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}",
           "Current"},
      });
}

TEST_CASE("kstatus: StatefulSet, DaemonSet and ReplicaSet", "[status]") {
  const std::string ready = "status: {replicas: 1, readyReplicas: 1";
  const std::string partition = "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}, ";
  check_kstatus(
      "apps/v1 StatefulSet",
      {
          {"spec: {updateStrategy: {type: OnDelete}}", "Current"},
          {"", "InProgress LessReplicas"},
          {"status: {replicas: 1}", "InProgress LessReady"},
          {"status: {replicas: 2, readyReplicas: 1}", "InProgress ExtraPods"},
          {partition + ready + "}", "InProgress PartitionRollout"},
          {partition + ready + ", updatedReplicas: 1}", "Current"},
          {ready + "}", "InProgress LessCurrent"},
          {ready + ", currentReplicas: 1, updateRevision: b}", "InProgress RevisionMismatch"},
          {ready + ", currentReplicas: 1}", "Current"},
      });

  const std::string seen = "metadata: {generation: 1}, status: {observedGeneration: 1";
  const std::string scheduled = seen + ", desiredNumberScheduled: 2, currentNumberScheduled: 2";
  const std::string updated = scheduled + ", updatedNumberScheduled: 2";
  check_kstatus("apps/v1 DaemonSet",
                {
                    {"", "InProgress NoGeneration"},
                    {"metadata: {generation: 1}", "InProgress NoObservedGeneration"},
                    {seen + "}", "InProgress NoDesiredNumber"},
                    {seen + ", desiredNumberScheduled: 2}", "InProgress LessCurrent", "0/2"},
                    {scheduled + "}", "InProgress LessUpdated"},
                    {updated + "}", "InProgress LessAvailable"},
                    {updated + ", numberAvailable: 2}", "InProgress LessReady"},
                    {updated + ", numberAvailable: 2, numberReady: 3}", "Current"},
                });

  const std::string available = "status: {fullyLabeledReplicas: 1, availableReplicas: 1";
  check_kstatus("apps/v1 ReplicaSet",
                {
                    {"status: {conditions: [{type: ReplicaFailure, status: 'True'}]}",
                     "InProgress ReplicaFailure"},
                    {"", "InProgress LessLabelled"},
                    {"status: {fullyLabeledReplicas: 1}", "InProgress LessAvailable"},
                    {available + "}", "InProgress LessReady"},
                    {available + ", readyReplicas: 1, replicas: 2}", "InProgress ExtraPods"},
                    {available + ", readyReplicas: 1}", "Current"},
                });
}

TEST_CASE("kstatus: Pod and Job", "[status]") {
  const std::string stuck =
      "status: {phase: Pending,"
      " conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}";
  check_kstatus(
      "v1 Pod",
      {
          {"status: {phase: Succeeded}", "Current"},
          {"status: {phase: Failed}", "Current"},
          {"status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", "Current"},
          {"status: {phase: Running, containerStatuses: [null, {name: 3, state: 4},"
           " {name: web, state: {waiting: {reason: CrashLoopBackOff}}}]}",
           "Failed ContainerCrashLooping", "web"},
          {"status: {phase: Running, containerStatuses: null}", "Unknown"},
          {"status: {phase: Running}", "InProgress PodRunningNotReady"},
          {"metadata: {creationTimestamp: '2026-01-01T11:59:46Z'}, " + stuck,
           "InProgress PodNotScheduled"},
          {"metadata: {creationTimestamp: '2026-01-01T11:59:45Z'}, " + stuck,
           "Failed PodUnschedulable"},
          {stuck, "Failed PodUnschedulable"},
          {"status: {phase: Pending}", "InProgress PodPending"},
          {"", "InProgress PodNotObserved"},
          {"status: {phase: Unknown}", "Unknown"},
      });
  const std::string suspended = "status: {conditions: [{type: Suspended, status: 'True'}]}";
  check_kstatus("batch/v1 Job",
                {
                    {"spec: {parallelism: 4}, status: {succeeded: 4,"
                     " conditions: [{type: Complete, status: 'True'}]}",
                     "Current", "4/4"},
                    {"status: {conditions: [{type: Failed, status: 'True'}]}", "Failed JobFailed"},
                    {"spec: {suspend: true}, " + suspended, "Current"},
                    {suspended, "InProgress JobNotStarted"},
                    {"status: {startTime: x, active: 2}", "Current", "2 active"},
                });
}

TEST_CASE("kstatus: the other built-in kinds", "[status]") {
  check_kstatus("v1 Service", {{"spec: {type: LoadBalancer}", "InProgress NoIPAssigned"},
                               {"spec: {type: LoadBalancer, clusterIP: 10.0.0.1}", "Current"},
                               {"", "Current"}});
  check_kstatus("v1 PersistentVolumeClaim",
                {{"status: {phase: Lost}", "InProgress NotBound", "Lost"},
                 {"status: {phase: Bound}", "Current"}});
  check_kstatus(
      "apiextensions.k8s.io/v1 CustomResourceDefinition",
      {
          {"status: {conditions: [{type: NamesAccepted, status: 'False', reason: R}]}", "Failed R"},
          {"status: {conditions: [{type: Established, status: 'False', reason: R}]}", "Failed R"},
          {"status: {conditions: [{type: Established, status: 'False', reason: Installing}]}",
           "InProgress Installing"},
          {"status: {conditions: [{type: Established, status: 'True'}]}", "Current"},
      });
  const std::string unready = "status: {conditions: [{type: Ready, status: 'False'}]}";
  for (const char* type :
       {"v1 ConfigMap", "v1 Secret", "batch/v1 CronJob", "policy/v1 PodDisruptionBudget"}) {
    check_kstatus(type, {{unready, "Current"}});
  }
  check_kstatus("example.com/v1 ConfigMap", {{unready, "InProgress"}});
}

}  // namespace keelson::test
