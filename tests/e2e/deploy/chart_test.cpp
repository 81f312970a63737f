#include "e2e/deploy/fixture.hpp"
#include "support/programs.hpp"

namespace keelson::test::deploy {
namespace {

/// Stands in for one of the Prometheus Operator's definitions.
void define_monitoring_kind(const std::string& kind, const std::string& plural) {
  strict_cluster().apply(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}.monitoring.coreos.com}}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {{kind: {0}, plural: {1}}}
  versions:
  - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
)",
                                     kind, plural));
}

/// Runs the release's Pod from what is in the cluster, under its own account.
struct ChartPod {
  explicit ChartPod(const Words& more = {}) {
    const testkit::ControlPlane& plane = strict_cluster();
    const Json pod =
        plane.get({"deployment", "main", "-n", "charted"}).at_pointer("/spec/template/spec");
    Words arguments = mount_pod(pod, "charted", root);
    arguments.erase(arguments.begin());
    const Key account{"charted", std::string{string_at(pod, "/serviceAccountName")}};
    replica.emplace(plane.kubeconfig_for(plane.config_for_account(account)), arguments + more);
  }

  testkit::TempDir root;
  std::optional<Replica> replica;
};

}  // namespace

TEST_CASE("Helm installs, upgrades, rolls back and uninstalls the chart", "[deploy][chart]") {
  const auto program = optional_program("helm", "helm/bin");
  if (!program) return;
  const testkit::ControlPlane& plane = strict_cluster();
  const testkit::TempDir home;
  const auto helm = [&](const Words& arguments) {
    const auto exit = testkit::run_command(
        {.args = Words{*program, "--kubeconfig", plane.kubeconfig(), "-n", "charted"} + arguments,
         .env = {{"HOME", home.path().string()}}});
    CAPTURE(exit);
    REQUIRE(exit.code == 0);
    CHECK_FALSE(contains(exit.err, "PodSecurity"));
    return exit.out;
  };
  const std::string kinds =
      "sa,cm,secret,svc,deploy,pdb,roles,rolebindings,clusterroles,clusterrolebindings,podmonitors,"
      "prometheusrules";
  const auto installed = [&] {
    return plane.kubectl(
        {"get", "-A", "-o", "name", "-l", "app.kubernetes.io/instance=main", kinds});
  };
  const std::string chart = source_root() / "deploy/chart";
  define_monitoring_kind("PodMonitor", "podmonitors");
  define_monitoring_kind("PrometheusRule", "prometheusrules");
  plane.apply(R"({apiVersion: v1, kind: Namespace, metadata: {name: charted, labels: {
      pod-security.kubernetes.io/warn: restricted}}})");

  CHECK(contains(helm({"install", "main", chart}), "set image.repository"));
  const std::string at_first = installed();
  const std::string request = file_request();
  const ChartPod old;
  old.replica->check_logs("approved controller=node-certificate-approver key=" + request);
  CHECK_FALSE(is_signed(request));

  const std::string notes = helm(
      {"upgrade", "main", chart, "--set", "loops={node-certificate-approver,certificate-signer}",
       "--set", "config.loops.certificate-signer.concurrency=4,monitoring.secure=true", "--set",
       "monitoring.podMonitor.enabled=true", "--set=monitoring.prometheusRule.enabled=true",
       "--set=monitoring.dashboard.enabled=true"});
  CHECK(contains(notes,
                 "secret generic main-files -n charted --from-file=ca.crt --from-file=ca.key"));
  plane.kubectl({"create", "secret", "generic", "main-files", "-n", "charted",
                 "--from-file=ca.crt=" + plane.ca_certificate_file().string(),
                 "--from-file=ca.key=" + plane.ca_key_file().string()});
  const testkit::ReservedPort metrics;
  const ChartPod upgraded{{"--set=http.metrics_listen=" + metrics.address()}};
  upgraded.replica->check_logs("standing by");
  CHECK(old.replica->process.terminate().code == 0);
  CHECK(eventually([&] { return is_signed(request); }));
  CHECK(scrape(metrics, plane.config_for_account({"charted", "main-scraper"}).token.data).status ==
        200);
  CHECK_FALSE(contains(upgraded.replica->process.terminate().err, "forbidden"));
  CHECK(plane.get({"prometheusrule", "main", "-n", "charted"}).at("spec") ==
        must(parse_yaml_documents(must(read_text_file(source_root() / "deploy/alerts.yaml"))))
            .front()
            .value);
  CHECK(json(std::string{string_at(plane.get({"configmap", "main-dashboard", "-n", "charted"}),
                                   "/data/keelson.json")}) ==
        json(must(read_text_file(chart + "/dashboard.json"))));

  helm({"rollback", "main", "1"});
  CHECK(installed() == at_first);
  helm({"uninstall", "main"});
  CHECK(installed().empty());
}

}  // namespace keelson::test::deploy
