#include "model/status/objects.hpp"
#include "support/paths.hpp"

#include <fstream>

namespace keelson::test {
namespace {

/// How the verdicts on Argo CD's cases differ from its own, with the names of the cases.
struct Misses {
  double healthy = 0;
  double unhealthy = 0;
  std::vector<std::string> passed;
  std::vector<std::string> held;
  std::vector<std::string> failed;
};

Misses judge_health_cases(const std::string& path, const StatusRules& rules,
                          bool as_unknown_kinds) {
  Misses misses;
  std::ifstream cases{path};
  for (std::string line; std::getline(cases, line);) {
    const Json recorded = json(line);
    Object object{recorded.at("object")};
    if (as_unknown_kinds) object.json.as_object()["apiVersion"] = "example.com/v1";
    const StatusVerdict verdict = judge_status(object, rules, noon());
    const std::string name = std::string{string_at(recorded, "/name")} + ": " + verdict.message;
    const std::string_view health = string_at(recorded, "/health");
    if (health == "Healthy") {
      ++misses.healthy;
      if (verdict.status != ObjectStatus::current) misses.held.push_back(name);
      if (verdict.status == ObjectStatus::failed) misses.failed.push_back(name);
    } else if (health != "Suspended") {
      ++misses.unhealthy;
      if (verdict.status == ObjectStatus::current) misses.passed.push_back(name);
    }
  }
  return misses;
}

void check_share(const std::vector<std::string>& names, double of, double most_percent) {
  std::string listed;
  for (const std::string& name : names) listed += name + '\n';
  INFO(listed);
  CHECK(100 * static_cast<double>(names.size()) / of <= most_percent);
}

}  // namespace

TEST_CASE("the shipped rules agree with Argo CD's tests, within limits", "[status][health]") {
  const auto path = upstream_data("health/cases.jsonl");
  if (!path) return;
  const Misses misses = judge_health_cases(*path, {}, false);
  REQUIRE(misses.healthy + misses.unhealthy == 266);
  check_share(misses.passed, misses.unhealthy, 2);
  check_share(misses.held, misses.healthy, 6);
  check_share(misses.failed, misses.healthy, 0);
}

TEST_CASE("so do the guesses, when the same objects are of unknown kinds", "[status][health]") {
  const auto path = upstream_data("health/cases.jsonl");
  if (!path) return;
  for (const bool strict : {false, true}) {
    const Misses misses = judge_health_cases(*path, {.strict = strict}, true);
    check_share(misses.passed, misses.unhealthy, strict ? 15 : 25);
    // Four of the 103 are being deleted or a generation behind.
    check_share(misses.held, misses.healthy, strict ? 12 : 8);
    check_share(misses.failed, misses.healthy, 0);
  }
}

TEST_CASE("a route waits for every parent", "[status]") {
  const auto parent = [](const std::string& controller, const std::string& status, int generation) {
    return "{controllerName: " + controller + ", conditions: [{type: Accepted, status: '" + status +
           "', observedGeneration: " + std::to_string(generation) + "}]}, ";
  };
  const auto route = [](const std::string& parents) {
    return "metadata: {generation: 2}, spec: {parentRefs: [{}, {}]}, status: {parents: [" +
           parents + "]}";
  };
  const std::string good = parent("a", "True", 2);
  check_verdicts(
      {}, "gateway.networking.k8s.io/v1 HTTPRoute",
      {{route(""), "InProgress NoStatus"},
       {route(good), "InProgress RuleNotMet", "/status/parents is 1"},
       {route(good + parent("b", "False", 2)), "InProgress RuleNotMet", "Accepted=False"},
       {route(good + parent("b", "True", 1)), "InProgress RuleNotMet", "earlier generation"},
       {route(good + parent("b", "True", 2) + parent("a", "False", 1)), "Current"}});
}

TEST_CASE("a guess names its evidence, and is never Failed", "[status]") {
  const auto unfinished = [](const std::string& status, const std::string& evidence) {
    return VerdictRow{"spec: {replicas: 3}, status: {" + status + "}", "InProgress Guessed",
                      "Guessed from " + evidence};
  };
  const auto fine = [](const std::string& status) {
    return VerdictRow{"spec: {replicas: 3}, status: {" + status + "}", "Current"};
  };
  const auto has = [](const std::string& type, const std::string& status,
                      const std::string& more = "") {
    return "conditions: [{type: " + type + ", status: '" + status + "'}, " + more + "]";
  };
  const std::string ready = "{type: Ready, status: 'True'}";
  check_verdicts(
      {}, "example.com/v1 Widget",
      {unfinished(has("Available", "False"), "Available=False"),
       unfinished(has("TLSConfigured", "Unknown"), "TLSConfigured=Unknown"),
       unfinished(has("Synced", "False", ready), "Synced=False"),
       fine(has("Valid", "False", ready)),
       unfinished(has("NotReady", "True"), "NotReady=True"),
       unfinished(has("ReconcileError", "True"), "ReconcileError=True"),
       fine(has("Degraded", "False")),
       fine(has("NoErrors", "True")),
       fine(has("UpgradeAvailable", "False")),
       fine("conditions: [{type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]"),
       unfinished("phase: Failed", "status.phase: Failed"),
       unfinished("syncState: NonCompliant", "status.syncState: NonCompliant"),
       unfinished("a: {b: [{health: red}]}", "status.a.b[0].health: red"),
       unfinished("state: WAITING_FOR_READY", "status.state"),
       fine("phase: Running, previousPhase: Failed, history: [{state: Failed}]"),
       fine("phase: ProvisioningSucceeded, estate: red"),
       unfinished("parents: []", "status.parents: []"),
       unfinished("members: [{" + has("Accepted", "False") + "}]",
                  "Accepted=False in status.members[0]"),
       unfinished("readyReplicas: 2", "status.readyReplicas: 2"),
       unfinished("scale: {statusReplicas: 1/3}", "status.scale.statusReplicas: 1/3"),
       fine("readyReplicas: 3, unavailableReplicas: 0, availableMemory: 1, error: ''"),
       unfinished("ready: false", "status.ready: false"),
       unfinished("error: no disk", "status.error: no disk"),
       {"metadata: {generation: 2},"
        " status: {conditions: [{type: Available, status: 'True', observedGeneration: 1}]}",
        "InProgress LatestGenerationNotObserved"},
       {"status: {phase: Running}", "Current", "guessed from status.phase: Running"}});
}

}  // namespace keelson::test
