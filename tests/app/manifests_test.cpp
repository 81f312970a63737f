#include <keelson/testkit/process.hpp>
#include <keelson/yaml.hpp>

#include <set>
#include "app/deploy/installation.hpp"
#include "config/sample_loops.hpp"
#include "support/paths.hpp"

namespace keelson::test::manifests_command {
namespace {

using Words = std::vector<std::string>;

testkit::Exit run_manifests(Words args) {
  args.insert(args.begin(), {keelson_program(), "manifests"});
  return testkit::run_command({.args = std::move(args)});
}

struct Printed {
  explicit Printed(const Words& args) : exit(run_manifests(args)) {
    INFO(exit.err);
    REQUIRE(exit.code == 0);
    for (YamlDocument& document : must(parse_yaml_documents(exit.out))) {
      objects.push_back({std::move(document.value)});
    }
  }

  /// Each object as "Kind ns/name".
  [[nodiscard]] Words names() const {
    Words all;
    for (const Object& each : objects) all.push_back(each.kind().name + ' ' + each.key().text());
    return all;
  }
  [[nodiscard]] const Json& at(std::string_view kind, std::string_view pointer) const {
    for (const Object& each : objects) {
      if (each.kind().name == kind) return each.json.at_pointer(pointer);
    }
    throw std::runtime_error{"no " + std::string{kind} + " was printed"};
  }
  [[nodiscard]] const Json& pod(const std::string& pointer) const {
    return at("Deployment", "/spec/template/spec" + pointer);
  }
  [[nodiscard]] std::string config() const {
    return std::string{at("ConfigMap", "/data/config.toml").as_string()};
  }
  /// Each rule as "ns: verbs resource names".
  [[nodiscard]] Words rules() const {
    Words all;
    for (const Object& each : objects) {
      if (find_at(each.json, "/rules") == nullptr) continue;
      for (const Json& rule : each.json.at("rules").as_array()) {
        std::string& line = all.emplace_back(each.key().ns + ':');
        for (const char* list : {"/verbs", "/resources", "/resourceNames"}) {
          if (const Json* found = find_at(rule, list)) {
            line += ' ' + app::join(must(from_json<Words>(*found)), ",");
          }
        }
      }
    }
    return all;
  }
  [[nodiscard]] bool grants(std::string_view part) const {
    return contains(app::join(rules(), "\n") + '\n', part);
  }

  testkit::Exit exit;
  std::vector<Object> objects;
};

const std::string annotator = "--controllers=node-annotator";

}  // namespace

TEST_CASE("a loop's name alone is enough for an installation", "[manifests]") {
  const Printed printed{{"--controllers=certificate-signer"}};
  const std::string name = "keelson-certificate-signer";
  const std::string full = name + ".kube-system";
  CHECK(printed.names() == Words{"ServiceAccount kube-system/keelson", "ClusterRole " + full,
                                 "ClusterRoleBinding " + full, "Role kube-system/" + full,
                                 "RoleBinding kube-system/" + full, "ConfigMap kube-system/" + name,
                                 "Deployment kube-system/" + name,
                                 "PodDisruptionBudget kube-system/" + name,
                                 "Service kube-system/" + name + "-metrics"});
  const std::string signers =
      "kubernetes.io/kube-apiserver-client-kubelet,kubernetes.io/kubelet-serving";
  CHECK(printed.rules() == Words{": get,list,watch certificatesigningrequests",
                                 ": update certificatesigningrequests/status",
                                 ": sign signers " + signers, "kube-system: create leases",
                                 "kube-system: get,list,watch,update leases keelson",
                                 "kube-system: get,list,watch,update leases " + full});
  CHECK(printed.at("Deployment", "/spec/replicas") == 2);
  CHECK(printed.at("PodDisruptionBudget", "/spec/selector/matchLabels") ==
        printed.at("Deployment", "/spec/template/metadata/labels"));
  CHECK(printed.pod("/containers/0/securityContext/readOnlyRootFilesystem") == true);
  CHECK(string_at(printed.pod(""), "/volumes/1/secret/secretName") == name + "-files");
  CHECK(contains(printed.exit.err, "--from-file=certificate-signer.ca_key=ca.key"));
  CHECK(contains(printed.exit.err, "give --image"));
}

TEST_CASE("the Pods go where the scheduling flags say", "[manifests]") {
  const Printed printed{
      {annotator, "--toleration", "node-role.kubernetes.io/control-plane:NoSchedule",
       "--toleration=a=b,c=:NoExecute,d,:PreferNoSchedule", "--node-selector=role=,zone=a",
       "--priority-class=system-cluster-critical"}};
  CHECK(printed.pod("/tolerations") == json(R"([
      {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"},
      {"key": "a", "operator": "Equal", "value": "b"},
      {"key": "c", "operator": "Equal", "effect": "NoExecute"},
      {"key": "d", "operator": "Exists"}, {"operator": "Exists", "effect": "PreferNoSchedule"}])"));
  CHECK(printed.pod("/nodeSelector") ==
        json(R"({"kubernetes.io/os": "linux", "role": "", "zone": "a"})"));
  CHECK(printed.pod("/priorityClassName") == "system-cluster-critical");

  for (const std::string wrong :
       {"--toleration=a:Never", "--toleration==b", "--toleration=a b",
        "--toleration=a:", "--node-selector=role", "--node-selector=a=1,a=2",
        "--node-selector=a!=b", "--priority-class=High"}) {
    const auto refused = run_manifests({annotator, wrong});
    CAPTURE(wrong, refused);
    CHECK(refused.code == 2);
    CHECK(refused.out.empty());
    CHECK(contains(refused.err, wrong.substr(0, wrong.find('='))));
  }
}

TEST_CASE("the Service and the PodMonitor lead to the port that has the metrics", "[manifests]") {
  const Printed open{{annotator, "--pod-monitor", "--name=1st"}};
  CHECK(open.at("Service", "/spec/ports/0/targetPort") == "http");
  CHECK(open.at("Service", "/metadata/name").as_string().starts_with("keelson-"));
  CHECK(open.at("PodMonitor", "/spec/podMetricsEndpoints") == json(R"([{"port": "http"}])"));
  CHECK_FALSE(open.grants("tokenreviews"));

  const std::string secure = "--set=http.metrics_secure=true";
  const Printed closed{{annotator, "--pod-monitor", secure, "--set=http.metrics_listen=:8443"}};
  CHECK(closed.at("Service", "/spec/ports/0/targetPort") ==
        closed.pod("/containers/0/ports/1/name"));
  CHECK(closed.at("PodMonitor", "/spec/podMetricsEndpoints/0/authorization/credentials/name") ==
        closed.at("Secret", "/metadata/name"));
  CHECK(closed.grants(": create tokenreviews"));

  // Each of these would leave /metrics open, or nowhere.
  for (const Words& wrong : std::vector<Words>{
           {annotator, secure},
           {annotator, secure, "--set=http.metrics_listen=:8080"},
           {annotator, "--set=http.metrics_cert=a", "--set=http.metrics_key=b"},
           {annotator, secure, "--set=http.metrics_listen=:8443", "--set=http.metrics_key=b"}}) {
    const auto refused = run_manifests(wrong);
    CHECK(refused.code == 2);
    CHECK(contains(refused.err, "http.metrics_"));
  }
}

TEST_CASE("the Pod fits its configuration", "[manifests]") {
  for (const auto& [listen, port] : std::map<std::string, int>{
           {"", 8080}, {"127.0.0.1:0", 8080}, {"127.0.0.1:9000", 9000}, {"[::1]:9001", 9001}}) {
    CAPTURE(listen);
    const Printed printed{{annotator, "--set=http.listen=" + listen}};
    CHECK(contains(printed.config(), "listen = \":" + std::to_string(port) + '"'));
    CHECK(printed.pod("/containers/0/ports/0/containerPort") == port);
    for (const std::string probe : {"liveness", "readiness"}) {
      CHECK(printed.pod("/containers/0/" + probe + "Probe/httpGet/port") ==
            printed.pod("/containers/0/ports/0/name"));
    }
  }
  const Printed slow{{annotator, "--set=runtime.grace_period=90500ms", "--image=a.example/k:1.10",
                      "--replicas=3"}};
  CHECK(slow.pod("/terminationGracePeriodSeconds") == 111);
  CHECK(slow.pod("/containers/0/image") == "a.example/k:1.10");
  CHECK(slow.at("Deployment", "/spec/replicas") == 3);

  const Printed alone{{annotator, "--set=election.enabled=false"}};
  CHECK(alone.at("Deployment", "/spec/replicas") == 1);
  CHECK_FALSE(contains(alone.exit.out, "PodDisruptionBudget"));
  CHECK_FALSE(alone.grants("leases"));
}

TEST_CASE("files are named in the Secret, and never read", "[manifests]") {
  const ConfigFile file{"[loops.certificate-signer]\nca_cert = 'a b.crt'\nca_key = \"it's.key\"\n"};
  file.folder.write("it's.key", "PRIVATE");
  const Printed printed{{"--config", file.path, "--name=x", "-n", "y"}};
  CHECK_FALSE(contains(printed.exit.out + printed.exit.err, "PRIVATE"));
  CHECK(contains(printed.config(), R"(ca_key = "/etc/keelson/files/certificate-signer.ca_key")"));
  const std::string folder = file.folder.path();
  CHECK(contains(printed.exit.err,
                 "kubectl create secret generic x-files -n y '--from-file=certificate-signer."
                 "ca_cert=" +
                     folder + "/a b.crt' '--from-file=certificate-signer.ca_key=" + folder +
                     R"(/it'\''s.key')"));
}

TEST_CASE("the printed configuration means what the given one did", "[manifests]") {
  const std::string awkward = "a\"b\\c\n\t\x7f\x01 é # [x]";
  const std::string table = "loops.sample-widgets.";
  const auto given =
      must(ConfigFile{"[loops.sample-widgets]\nresync = 0\n[loops.sample-gadgets]"}.load(
          {table + "loud=true", table + "account_id=" + awkward, table + "port=80",
           table + "ratio=0.1", table + "qps=1e21", table + "lifetime=1h", table + "signers=a,b",
           table + "labels=x.y/z=1,w=", table + "codes=7", table + "policy=lenient"},
          {"sample-widgets"}));
  const auto again =
      must(ConfigFile{must(app::deploy::plan_installation(*given, {})).config}.load());
  REQUIRE(again->loops().size() == 1);
  const auto& loop = dynamic_cast<const SampleLoop&>(again->loops()[0]->loop());
  CHECK(loop.loud);
  CHECK(loop.account_id == awkward);
  CHECK(loop.port == 80);
  CHECK(loop.ratio == 0.1);
  CHECK(again->loops()[0]->options().rate.value_or(Rate{}).per_second == 1e21);
  CHECK(loop.lifetime == std::chrono::hours{1});
  CHECK(loop.signers == Words{"a", "b"});
  CHECK(loop.labels == StringMap{{"x.y/z", "1"}, {"w", ""}});
  CHECK(loop.codes == std::vector<std::int64_t>{7});
  CHECK(loop.policy == SampleLoop::Policy::lenient);
}

TEST_CASE("two installations share no object but the account, and no Lease", "[manifests]") {
  const std::string file = source_root() / "config.toml";
  const std::vector<Words> variants{{annotator},
                                    {annotator, "-n", "other"},
                                    {annotator, "--name=a-b", "-n", "c"},
                                    {annotator, "--name=a", "-n", "b-c"},
                                    {annotator + ",authenticator"},
                                    {"--controllers=authenticator"},
                                    {}};
  std::set<std::string> seen;
  for (Words arguments : variants) {
    arguments.insert(arguments.end(), {"--config", file});
    const Printed printed{arguments};
    const auto configuration = must(ConfigFile{printed.config()}.load());
    const ElectionOptions& election = configuration->runtime().election;
    CHECK(election.ns == printed.objects.front().key().ns);
    Words names = printed.names();
    names.front() = "Lease " + election.name;
    for (const std::string& name : names) {
      CAPTURE(name);
      CHECK(seen.insert(name).second);
    }
  }
  CHECK(Printed{{"--controllers=authenticator,node-annotator"}}.exit.out ==
        Printed{{annotator + ",authenticator"}}.exit.out);
}

TEST_CASE("a Lease that the user names is kept", "[manifests]") {
  const Printed printed{
      {annotator, "-n", "x", "--set=election.name=old", "--set=election.namespace=kube-system"}};
  CHECK(contains(printed.config(), "namespace = \"kube-system\"\nname = \"old\"\n"));
  CHECK(printed.grants("kube-system: get,list,watch,update leases old\n"));
}

TEST_CASE("rights follow the settings", "[manifests]") {
  const std::string approver = "--set=loops.node-certificate-approver.";
  const Printed plain{{approver + "policy=kubernetes"}};
  for (const char* absent : {"kubelet-serving", "services", "nodes", "pods"}) {
    CHECK_FALSE(plain.grants(absent));
  }
  CHECK(plain.grants("\ndefault: create,patch events\n"));
  CHECK(Printed{{approver + "serving_ip_ranges=10.0.0.0/8", approver + "serving_name_pattern=n"}}
            .grants("default: get services kubernetes\n"));

  const std::string signer = "--set=loops.certificate-signer.";
  CHECK(Printed{{signer + "remote_kubeconfig=k", signer + "signers=example.com/x"}}.grants(
      ": sign signers example.com/x\n"));
  CHECK_FALSE(
      Printed{{signer + "remote_kubeconfig=k", signer + R"(signers=[""])"}}.grants("sign "));

  const Printed confined{{"--controllers=kubedns-defaults,authenticator,resource-override",
                          "--set=runtime.namespaces=a,b"}};
  CHECK_FALSE(contains(confined.exit.out, "ClusterRole"));
  CHECK(confined.grants("b: get,list,watch,create,patch configmaps\n"));
  const Printed mixed{{"--only=rbac", "--controllers=node-syncer", "--set=runtime.namespaces=a"}};
  CHECK(mixed.rules().at(0) == ": list,watch nodes");
  CHECK(mixed.rules().at(1) == "a: list,watch pods");
}

TEST_CASE("no loop has a wildcard, or a right to Secrets or roles", "[manifests]") {
  for (const auto& [name, entry] : app::Registry<app::Loop>::all()) {
    if (name.starts_with("sample-")) continue;
    CAPTURE(name);
    const Printed printed{{"--only=rbac", "--controllers", std::string{name}}};
    CHECK(printed.rules().front().starts_with(": "));
    CHECK_FALSE(contains(printed.exit.out, "*"));
    CHECK_FALSE(printed.grants("secrets"));
    CHECK_FALSE(printed.grants("role"));
  }
}

TEST_CASE("definitions come first, or alone", "[manifests]") {
  CHECK(Printed{{"--crds"}}.objects.size() == 6);
  const std::string definition = "CustomResourceDefinition controlplanes.kit.k8s.sh";
  Words expected = Printed{{"--controllers=authenticator"}}.names();
  expected.insert(expected.begin(), definition);
  CHECK(Printed{{"--controllers=authenticator", "--crds"}}.names() == expected);
  CHECK(Printed{{"--controllers=authenticator,node-syncer", "--only=crds"}}.names() ==
        Words{definition});
}

TEST_CASE("what could not run is refused, and nothing is printed", "[manifests]") {
  const std::vector<std::pair<Words, std::string>> rows{
      {{}, "no loop to run"},
      {{"--controllers=authenticater"}, "the nearest is authenticator"},
      {{"--crds", "--controllers=authenticator,service-account-verifier"},
       "loops.service-account-verifier.hms_url: this key must be set"},
      {{"--set=loops.node-syncer.hms_url=https://example.com"}, "needs service-account-verifier"},
      {{"--set=loops.node-certificate-approver.policy=gce"}, "project_id: set this"},
      {{"--set=loops.certificate-signer.ca_cert=a"}, "ca_key: the signer needs"},
      {{"--set=loops.certificate-signer.signers=example.com/*"}, "is a pattern"},
      {{annotator, "-n", "Big"}, R"(--namespace: "Big" cannot name a namespace)"},
      {{annotator, "--name=a.b"}, R"(--name: "a.b" cannot name an installation)"},
      {{annotator, "--image=a\nb"}, "--image: expected an image"},
      {{annotator, "--replicas=0"}, "--replicas: must be at least 1"},
      {{annotator, "--replicas=2", "--set=election.enabled=false"}, "need an election"},
      {{annotator, "--set=election.identity=me"}, "election.identity: Pods that share"},
      {{annotator, "--set=http.listen=:80"}, "http.listen: the Pods do not run as root"},
      {{annotator, "--set=oops"}, "--set: expected KEY=VALUE"}};
  for (const auto& [arguments, complaint] : rows) {
    const auto exit = run_manifests(arguments);
    INFO(exit);
    CAPTURE(complaint);
    CHECK(exit.code == 2);
    CHECK(contains(exit.err, complaint));
    CHECK(exit.out.empty());
  }
}

}  // namespace keelson::test::manifests_command
