#include <keelson/testkit/runner.hpp>
#include <keelson/wait.hpp>
#include "e2e/status/fixtures.hpp"

#include <atomic>
#include <csignal>
#include <set>

namespace keelson::test {
namespace {

std::string job(std::string_view name) {
  return manifest("batch/v1 Job", name, "",
                  "spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never,"
                  " containers: [{name: c, image: i}]}}}");
}

void start_job(const std::string& name) {
  cluster().apply(job(name));
  set_status("job/" + name, "{startTime: '2025-01-01T00:00:00Z'}");
}

void complete_job(const std::string& name) {
  set_status("job/" + name,
             "{completionTime: '2025-01-01T00:01:00Z', succeeded: 1, conditions:"
             " [{type: SuccessCriteriaMet, status: 'True'}, {type: Complete, status: 'True'}]}");
}

void fail_job(const std::string& name) {
  set_status("job/" + name,
             "{failed: 1, conditions: [{type: FailureTarget, status: 'True'},"
             " {type: Failed, status: 'True', reason: BackoffLimitExceeded}]}");
}

std::ptrdiff_t count_requests(const std::string& user, const std::string& verb) {
  return std::ranges::count_if(requests_by(user), [&](const testkit::AuditEntry& entry) {
    return entry.verb == verb && !entry.resource.empty();
  });
}

/// Runs `keelson ARGS` on a pseudo-terminal.
Exit on_terminal(const std::string& args, const std::string& no_colour) {
  testkit::Command command = keelson_command({});
  command.args = {"script", "-qec", "\"$KEELSON\" " + args, "/dev/null"};
  command.env.insert({{"KEELSON", keelson_program()}, {"TERM", "xterm"}, {"NO_COLOR", no_colour}});
  return testkit::run_command(command);
}

}  // namespace

TEST_CASE("wait rides out missing objects, a missing CRD and a restart", "[wait]") {
  const std::string widget = manifest("status.test/v1 Widget", "w");
  const Process wait = start_wait(widget + workload("Deployment", "late"), {"--strict"});
  REQUIRE(says(wait, "(UnknownKind)"));
  REQUIRE(says(wait, "default/late: NotFound"));
  cluster().apply(workload("Deployment", "late"));
  REQUIRE(says(wait, "Replicas: 0/1"));

  cluster().kill();
  REQUIRE(says(wait, "Retrying"));
  cluster().restart();
  set_status("deployment/late",
             "{observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1,"
             " availableReplicas: 1, conditions: [{type: Available, status: 'True'},"
             " {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}");
  REQUIRE(says(wait, "default/late: Current"));
  cluster().apply(definition_of("Widget", "widgets"));
  cluster().apply(widget);
  REQUIRE(says(wait, "(NoStatus)"));
  set_status("widget/w", "{conditions: [{type: Ready, status: 'True'}]}");
  const Exit exit = wait.wait();
  CHECK(exit.code == 0);
  CHECK(contains(exit.err, "2/2 Current"));
}

TEST_CASE("a Job's outcome ends the wait, even if the Job is removed at once", "[wait]") {
  start_job("good");
  start_job("bad");
  CHECK(run_keelson({"wait", "--rules", "kstatus"}, job("good")).code == 0);
  const Process good = start_wait(job("good"));
  const Process bad = start_wait(job("bad") + manifest("v1 ConfigMap", "never"));
  const Process patient = start_wait(job("bad"), {"--keep-going"});
  for (const Process* wait : {&good, &bad, &patient}) REQUIRE(says(*wait, "(JobRunning)"));

  // While they are stopped, the outcome and the removal arrive together.
  good.signal(SIGSTOP);
  bad.signal(SIGSTOP);
  complete_job("good");
  fail_job("bad");
  cluster().kubectl({"delete", "job", "good", "bad"});
  good.signal(SIGCONT);
  bad.signal(SIGCONT);
  CHECK(good.wait().code == 0);
  const Exit failure = bad.wait();
  CHECK(failure.code == 1);
  CHECK(contains(failure.err, "BackoffLimitExceeded"));

  REQUIRE(says(patient, "(JobFailed)"));
  start_job("bad");
  complete_job("bad");
  CHECK(patient.wait().code == 0);
}

TEST_CASE("a stall is explained from the newest Pods, and times out", "[wait]") {
  const std::string web = workload("Deployment", "web");
  cluster().apply(web);
  cluster().apply(workload("ReplicaSet", "web-1"));
  cluster().kubectl({"patch", "rs/web-1", "--type=merge", "-p",
                     "metadata: {" + owned_by("Deployment", "web") + "}"});
  make_stuck_pod("web-1-a", owned_by("ReplicaSet", "web-1"), "Pending",
                 R"({reason: ImagePullBackOff, message: "no such tag\e[2J"})");
  const std::string explanation = R"(Pod web-1-a: ImagePullBackOff: no such tag\x1b[2J)";
  CHECK(says(start_wait(web), explanation));

  const Exit once = run_keelson({"wait", "--timeout", "0"}, web);
  CHECK(once.code == 3);
  CHECK(contains(once.out, explanation));

  const Exit late = run_keelson({"wait", "--timeout", "3s", "-o", "json"},
                                web + manifest("v1 Namespace", "default"));
  CHECK(late.code == 3);
  CHECK(statuses(late.out) == "default/web=InProgress default=Current ");
  CHECK(contains(late.err, "1/2 Current\n  Deployment.apps default/web: InProgress"));

  // Without the right to read Pods, only the explanation is lost.
  const std::string blind =
      user_allowed("blind", "{apiGroups: [apps], resources: [deployments], verbs: ['*']}");
  const Exit bare = run_keelson({"wait", "--timeout", "2s", "--kubeconfig", blind}, web);
  CHECK(bare.code == 3);
  CHECK_FALSE(contains(bare.out, "ImagePullBackOff"));
}

TEST_CASE("a crash loop ends the wait once it has outlasted its grace", "[wait]") {
  const std::string db = workload("StatefulSet", "db");
  cluster().apply(db);
  make_stuck_pod("db-0", owned_by("StatefulSet", "db"), "Running", "{reason: CrashLoopBackOff}");
  const Process patient = start_wait(db, {"--failure-grace", "5m"});
  REQUIRE(says(patient, "Failed (ContainerCrashLooping)"));
  CHECK(start_wait(db, {"--failure-grace", "1s"}).wait().code == 1);

  set_status("statefulset/db",
             "{observedGeneration: 1, replicas: 1, readyReplicas: 1, updatedReplicas: 1}");
  CHECK(patient.wait().code == 0);
}

TEST_CASE("waiting for deletion names the finalizers that remain", "[wait]") {
  const std::string held = manifest("v1 ConfigMap", "held", "finalizers: [status.test/hold]");
  const std::string all =
      held + manifest("v1 ConfigMap", "gone") + manifest("nowhere.test/v1 Thing", "t");
  cluster().apply(held);
  const Process wait = start_wait(all, {"--for", "deleted"});
  REQUIRE(says(wait, "deletion has not been requested"));
  cluster().kubectl({"delete", "cm", "held", "--wait=false"});

  const Exit late = run_keelson({"wait", "--for", "deleted", "--timeout", "2s"}, all);
  CHECK(late.code == 3);
  CHECK(
      contains(late.err, "default/held: Terminating: Being deleted; finalizers: status.test/hold"));
  cluster().kubectl({"patch", "cm/held", "--type=merge", "-p", "metadata: {finalizers: null}"});
  CHECK(wait.wait().code == 0);
}

TEST_CASE("a rules file decides for its kinds", "[wait]") {
  const testkit::TempDir folder;
  const std::string rules = folder.write("rules.yaml", R"(
group: status.test
kind: Gadget
current: [{field: status.phase, equals: Healthy}]
failed: [{field: status.phase, equals: Broken}]
---
{group: status.test, kind: gadget, current: [{condition: Ready}]}
)");
  const std::string gadget = manifest("status.test/v1 Gadget", "g");
  cluster().apply(definition_of("Gadget", "gadgets"));
  cluster().apply(gadget);
  const Process wait = start_wait(gadget, {"--rules-file", rules});
  REQUIRE(says(wait, "(RuleNotMet)"));
  CHECK(contains(wait.err(), "no resource matches the rules for gadget.status.test\n"));
  set_status("gadget/g", "{phase: Broken}");
  CHECK(wait.wait().code == 1);

  const auto with = [&](const std::string& first, const std::string& second) {
    return run_keelson({"wait", "--timeout=0", "--rules-file", first, "--rules-file", second},
                       gadget)
        .code;
  };
  const std::string lax =
      folder.write("lax.yaml", "{group: status.test, kind: Gadget, current: exists}");
  CHECK(with(rules, folder.write("other.yaml", "{group: a.test, kind: B, current: exists}")) == 1);
  CHECK(with(rules, lax) == 0);
  CHECK(with(lax, rules) == 1);
}

TEST_CASE("200 ready objects of one kind take at most 10 requests", "[wait]") {
  std::string maps;
  for (int number = 0; number < 200; ++number) {
    maps += manifest("v1 ConfigMap", fmt::format("many-{}", number));
  }
  cluster().apply(maps);
  const std::string user =
      user_allowed("thrifty", "{apiGroups: [''], resources: [configmaps], verbs: [list, watch]}");
  const Exit exit = run_keelson({"wait", "--kubeconfig", user}, maps);
  CHECK(exit.code == 0);
  CHECK(contains(exit.err, "200/200 Current"));
  // A later request of the same user shows that the log has caught up.
  std::ignore = cluster().try_kubectl({"--kubeconfig", user, "get", "--raw", "/livez"});
  REQUIRE(eventually([] { return contains(requests_by("thrifty").back().uri, "/livez"); }));
  CHECK(requests_by("thrifty").size() - 1 <= 10);
}

TEST_CASE("each namespace has its own watch, until there would be more than 32", "[wait]") {
  const auto watches = [](const std::string& user, int namespaces) {
    std::string secrets;
    for (int number = 0; number < namespaces; ++number) {
      secrets += manifest("v1 Secret", "s", fmt::format("namespace: n{}", number));
    }
    const std::string kubeconfig =
        user_allowed(user, "{apiGroups: [''], resources: [secrets], verbs: [list, watch]}", true);
    const Process wait = start_wait(secrets, {"--kubeconfig", kubeconfig, "--interval", "10ms"});
    for (int number = 0; number < namespaces; ++number) {
      REQUIRE(says(wait, fmt::format(" n{}/s: NotFound", number)));
    }
    std::set<std::string> watched;
    REQUIRE(eventually([&] {
      for (const auto& entry : requests_by(user)) {
        if (entry.verb == "watch") watched.insert(entry.ns);
      }
      return watched.contains("") || std::ssize(watched) == namespaces;
    }));
    CHECK(count_requests(user, "get") == 0);
    return watched.size();
  };
  CHECK(watches("narrow", 32) == 32);
  CHECK(watches("wide", 33) == 1);
}

TEST_CASE("a watch across the cluster that is refused gives way to one in each namespace",
          "[wait]") {
  std::string rights;
  std::string secrets;
  for (int number = 0; number < 33; ++number) {
    const std::string ns = fmt::format("namespace: own{}", number);
    rights += manifest("v1 Namespace", fmt::format("own{}", number)) +
              manifest("rbac.authorization.k8s.io/v1 Role", "r", ns,
                       "rules: [{apiGroups: [''], resources: [secrets], verbs: [list, watch]}]") +
              manifest("rbac.authorization.k8s.io/v1 RoleBinding", "r", ns,
                       "roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: tenant}]");
    secrets += manifest("v1 Secret", "s", ns);
  }
  cluster().apply(rights);
  const Process wait = start_wait(secrets, {"--kubeconfig", cluster().kubeconfig_for("tenant")});
  REQUIRE(says(wait, "own32/s: NotFound"));
  cluster().apply(secrets);
  CHECK(wait.wait().code == 0);
  CHECK(count_requests("tenant", "get") == 0);
}

TEST_CASE("a signal gets the result and the closing list", "[wait]") {
  for (const int number : {SIGTERM, SIGINT}) {
    const Process wait = start_wait(manifest("v1 ConfigMap", "never"), {"-o", "json"});
    REQUIRE(eventually([&] { return contains(wait.err(), "NotFound"); }));
    wait.signal(number);
    const Exit exit = wait.wait();
    CHECK(exit.code == 128 + number);
    CHECK(statuses(exit.out) == "default/never=NotFound ");
    CHECK(contains(exit.err, "0/1 Current\n  ConfigMap default/never: NotFound"));
  }
}

TEST_CASE("wait polls where it may not watch", "[wait]") {
  const std::string user =
      user_allowed("poller", "{apiGroups: [''], resources: [configmaps], verbs: [get]}");
  const std::string maps =
      manifest("v1 ConfigMap", "polled-1") + manifest("v1 ConfigMap", "polled-2");
  const Process wait = start_wait(maps, {"--kubeconfig", user, "--interval", "100ms"});
  REQUIRE(says(wait, "polled-2: NotFound"));
  REQUIRE(eventually([] { return count_requests("poller", "get") >= 6; }));
  cluster().apply(maps);
  CHECK(wait.wait().code == 0);
}

TEST_CASE("a terminal gets a live table, and a log gets plain lines", "[wait]") {
  const testkit::TempDir folder;
  const std::string file = folder.write("ns.yaml", manifest("v1 Namespace", "default"));
  const Exit coloured = on_terminal("wait " + file, "");
  CHECK(coloured.code == 0);
  CHECK(contains(coloured.out, "[....................] 0/1 Current"));
  CHECK(contains(coloured.out, "\x1b[3A"));
  CHECK(contains(coloured.out, "\x1b[32mCurrent"));
  const Exit plain = on_terminal("wait " + file, "1");
  CHECK(contains(plain.out, "\x1b[3A"));
  CHECK_FALSE(contains(plain.out, "\x1b[0m"));

  const Exit logged = run_keelson({"wait", file});
  CHECK(contains(logged.err, "Namespace default: Current"));
  CHECK(logged.out.starts_with("KIND"));
  CHECK_FALSE(contains(logged.out + logged.err, "\x1b"));
}

TEST_CASE("the library's calls run on many threads and can be cancelled", "[wait]") {
  const testkit::Runner runner{3};
  const Client client = must(Client::create(runner.executor(), cluster().config()));
  const std::string text =
      manifest("v1 ConfigMap", "awaited") + manifest("v1 Namespace", "default");
  const auto targets = must(targets_of(must(parse_manifests(text, "text")).items)).items;
  CHECK(must(runner.run(fetch_status(client, targets))).status == ObjectStatus::in_progress);

  std::atomic<bool> missed = false;
  const WaitOptions options{.timeout = std::chrono::minutes{5},
                            .on_progress = [&](const StatusReport& report) {
                              if (report.status == ObjectStatus::in_progress) missed = true;
                            }};
  Result<WaitResult> waited;
  const auto start = [&] {
    missed = false;
    auto running = runner.start([&]() -> Task<Result<void>> {
      waited = co_await wait_for_status(client, targets, options);
      co_return Result<void>{};
    });
    REQUIRE(eventually([&] { return missed.load(); }));
    return running;
  };
  must(start().stop());
  CHECK(waited.is(Errc::cancelled));

  const auto running = start();
  cluster().apply(text);
  must(running.join());
  CHECK(must(waited).outcome == WaitOutcome::reached);
}

}  // namespace keelson::test
