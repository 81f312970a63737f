#include "e2e/status/fixtures.hpp"
#include "support/programs.hpp"

namespace keelson::test {
namespace {

std::string app_at(const std::string& name, const std::string& image) {
  return manifest(
      "apps/v1 Deployment", name, "",
      fmt::format("spec: {{selector: {{matchLabels: {{app: {0}}}}}, template: {{metadata:"
                  " {{labels: {{app: {0}}}, creationTimestamp: null}}, spec: {{volumes: [],"
                  " hostNetwork: false, containers: [{{name: c, image: '{1}', resources:"
                  " {{limits: {{cpu: 0.5}}}}}}]}}}}}}",
                  name, image));
}

/// Does a kubelet's part for the Pod that has this image, once there is one.
void run_pod_of(const std::string& image, const std::string& status) {
  std::string name;
  REQUIRE(eventually([&] {
    const Json pods = cluster().get({"pods"});
    for (const Json& pod : pods.at("items").as_array()) {
      if (string_at(pod, "/spec/containers/0/image") == image)
        name = string_at(pod, "/metadata/name");
    }
    return !name.empty();
  }));
  set_status("pod/" + name, status);
}

int look_once(std::vector<std::string> args, std::string input = {}) {
  args.insert(args.begin(), {"wait", "--timeout=0"});
  return run_keelson(std::move(args), std::move(input)).code;
}

}  // namespace

TEST_CASE("rollouts that kube-controller-manager drives are judged rightly",
          "[wait][controllers]") {
  const auto program = optional_program("kube-controller-manager", "control-plane/bin");
  if (!program) return;
  const Process controllers{
      {.args = {*program, "--kubeconfig", cluster().kubeconfig(), "--secure-port=0",
                "--leader-elect=false",
                "--controllers=deployment-controller,replicaset-controller"}}};
  const std::string ready = "{phase: Running, conditions: [{type: Ready, status: 'True'}]}";
  const auto roll_out = [](const std::string& image, const std::string& status) {
    cluster().apply(app_at("shop", image));
    const Process wait = start_wait(
        app_at("shop", image), {"--failure-grace=1s", "--match-manifest", "--progress=summary"});
    REQUIRE(says(wait, "InProgress"));
    run_pod_of(image, status);
    return wait.wait();
  };
  CHECK(roll_out("shop:1", ready).code == 0);

  const Exit broken = roll_out("shop:2",
                               "{phase: Running, containerStatuses: [{name: c, state: {waiting: "
                               "{reason: CrashLoopBackOff}}}]}");
  CHECK(broken.code == 1);
  CHECK(contains(broken.err, "Failed (ContainerCrashLooping)"));

  // The broken revision's Pod is still there when this begins.
  const Exit mended = roll_out("shop:3", ready);
  CHECK(mended.code == 0);
  CHECK_FALSE(contains(mended.out, "Failed"));

  // An apply that never happened.
  CHECK(look_once({}, app_at("shop", "shop:4")) == 0);
  const Exit differs =
      run_keelson({"wait", "--timeout=0", "--match-manifest"}, app_at("shop", "shop:4"));
  CHECK(differs.code == 3);
  CHECK(contains(differs.err,
                 R"((ManifestDiffers): spec.template.spec.containers[c].image is "shop:3")"));
}

TEST_CASE("a kubectl wait line works with its first word changed", "[wait]") {
  const testkit::TempDir folder;
  const std::string pod = "spec: {containers: [{name: c, image: i}]}";
  const std::string up = manifest("v1 Pod", "up", "labels: {side: both, a.b/c: d}", pod);
  cluster().apply(up + manifest("v1 Pod", "down", "labels: {side: both}", pod));
  set_status("pod/up", "{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
  set_status("pod/down", "{conditions: [{type: Ready, status: 'False'}]}");
  const std::string file = folder.write("up.yaml", up);
  const std::vector<std::pair<std::vector<std::string>, bool>> rows{
      {{"pod/up", "--for=condition=Ready"}, true},
      {{"po", "up", "--for", "condition=ready"}, true},
      {{"pods/up", "pods.v1./down", "--for=condition=Ready"}, false},
      {{"Pod/down", "--for=condition=Ready=false", "-n", "default"}, true},
      {{"-f", file, "--for=condition=Ready"}, true},
      {{"pods", "-l", "side=both", "--for=condition=Ready"}, false},
      {{"pods", "-l=a.b/c in (d)", "-A", "--for=condition=Ready"}, true},
      {{"pods", "--selector=side=none", "--for=condition=Ready"}, false},
      {{"pods", "--field-selector=metadata.name=up", "--for=condition=Ready"}, true},
      {{"namespaces", "--all", "--for=jsonpath={.status.phase}=Active"}, true},
      {{"pod/up", "--for=jsonpath={.status.phase}=running"}, false},
      {{"pod/up", "--for=jsonpath=.status.phase='Running'"}, true},
      {{"pod/up", R"(--for=jsonpath={.status.conditions[?(@.type=="Ready")].status}=True)"}, true},
      {{"pod/up", R"(--for=jsonpath={.metadata.labels.a\.b/c}=d)"}, true},
      {{"pod/up", "--for=jsonpath={.spec.containers[0].name}"}, true},
      {{"pod/up", "--for=jsonpath={.spec.priority}=0"}, true},
      {{"pod/up", "--for=jsonpath={.spec.tolerations[*].operator}=Exists"}, false},
      {{"pod/up", "--for=jsonpath={.status.podIP}"}, false},
      {{"pod/up", "--for=create", "--timeout=-1s"}, true},
      {{"pod/none", "--for=create"}, false},
      {{"pod/none", "--for=delete"}, true},
      {{"pod/up", "--for=delete"}, false},
      {{"pods", "-l", "side=none", "--for=delete"}, true},
      {{"pods", "-l", "side=both", "--for=delete"}, false}};
  for (auto [args, passes] : rows) {
    args.insert(args.begin(), {"wait", passes ? "--timeout=30s" : "--timeout=500ms"});
    INFO(args.at(2) << " " << args.at(3) << " " << args.back());
    CHECK((cluster().try_kubectl(args).code == 0) == passes);
    CHECK((run_keelson(args).code == 0) == passes);
  }
  const std::vector<std::string> named{"wait", "pod/up", "--for=condition=Ready", "-o", "name"};
  CHECK(run_keelson(named).out == cluster().try_kubectl(named).out);

  // These two cease to match as they become ready, or while they are being deleted.
  const auto start = [](std::vector<std::string> args) {
    args.insert(args.begin(), {"wait", "pods", "--timeout=5m", "-o", "events"});
    return Process{keelson_command(std::move(args))};
  };
  const Process pending =
      start({"-l", "side", "--field-selector=status.phase=Pending", "--for=condition=Ready"});
  const Process later = start({"-l", "side=later", "--for=create"});
  REQUIRE(says(pending, "default/down: InProgress"));
  REQUIRE(says(later, "default/*: NotFound"));
  set_status("pod/down", "{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
  cluster().kubectl({"label", "pod/up", "side=later", "--overwrite"});
  CHECK(pending.wait().code == 0);
  CHECK(later.wait().code == 0);
}

TEST_CASE("input may be kustomized, shallow, or without Helm's hooks", "[wait]") {
  const testkit::TempDir folder;
  const std::string map = manifest("v1 ConfigMap", "input");
  cluster().apply(map + manifest("v1 ConfigMap", "prod-input"));
  folder.write("map.yaml", map);
  folder.write("kustomization.yaml", "{namePrefix: prod-, resources: [map.yaml]}");
  folder.write("examples/other.yaml", manifest("v1 ConfigMap", "example"));
  CHECK(look_once({folder.path()}) == 3);
  CHECK(look_once({folder.path(), "--recursive=false"}) == 0);
  CHECK(statuses(run_keelson({"wait", "-k", folder.path(), "-o", "json"}).out) ==
        "default/prod-input=Current ");

  const std::string test = manifest("v1 Pod", "probe", "annotations: {helm.sh/hook: test-success}");
  const std::string hook =
      manifest("v1 Pod", "migrate", "annotations: {helm.sh/hook: 'pre-install, pre-upgrade'}");
  const std::string notes = run_keelson({"wait", "--timeout=0"}, test + hook).err;
  CHECK(
      contains(notes, "probe: NotFound: It does not exist; it is a Helm test, which --skip-tests"));
  CHECK(
      contains(notes, "migrate: NotFound: It does not exist; it is a Helm hook, which --no-hooks"));
  CHECK(look_once({"--skip-tests"}, map + test) == 0);
  CHECK(look_once({"--skip-tests"}, map + test + hook) == 3);
  CHECK(look_once({"--no-hooks"}, map + test + hook) == 0);
}

TEST_CASE("a manifest is matched at its own version, as the server stores it", "[wait]") {
  const std::string all =
      manifest("autoscaling/v1 HorizontalPodAutoscaler", "old", "",
               "spec: {maxReplicas: 2, targetCPUUtilizationPercentage: 50,"
               " scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}") +
      manifest("v1 Service", "matched", "",
               "spec: {clusterIP: '', ports: [{port: 80, targetPort: 0}]}") +
      manifest("v1 Secret", "matched", "", "stringData: {key: first}");
  cluster().apply(all);
  CHECK(run_keelson({"wait", "--match-manifest"}, all).code == 0);
  const Exit exit = run_keelson({"wait", "--timeout=0", "--match-manifest"},
                                manifest("v1 Secret", "matched", "", "stringData: {key: second}"));
  CHECK(exit.code == 3);
  CHECK(contains(exit.out, "data.key differs from the manifest\n"));
}

TEST_CASE("Events explain a stall, and tell how a removed Job ended", "[wait]") {
  const auto record = [](const std::string& kind, const std::string& name,
                         const std::string& what) {
    cluster().apply(
        manifest("v1 Event", name, "",
                 fmt::format("involvedObject: {{kind: {}, namespace: default, name: {}}}, {}", kind,
                             name, what)));
  };
  make_stuck_pod("unmounted", "", "Pending", "{reason: ContainerCreating}");
  const Process wait = start_wait(manifest("v1 Pod", "unmounted"));
  REQUIRE(says(wait, "Pending"));
  record("Pod", "unmounted", "type: Warning, reason: FailedMount, message: no such Secret");
  CHECK(says(wait, "Pending; Warning: FailedMount: no such Secret"));

  record("Job", "won", "type: Normal, reason: Completed");
  record("Job", "lost", "type: Warning, reason: BackoffLimitExceeded");
  const auto expiring = [](const std::string& name) {
    return manifest("batch/v1 Job", name, "", "spec: {ttlSecondsAfterFinished: 0}");
  };
  CHECK(look_once({}, expiring("won")) == 3);
  CHECK(look_once({"--job-events"}, expiring("won")) == 0);
  CHECK(look_once({"--job-events"}, expiring("unheard-of")) == 3);
  CHECK(start_wait(expiring("lost"), {"--job-events"}).wait().code == 1);
}

}  // namespace keelson::test
