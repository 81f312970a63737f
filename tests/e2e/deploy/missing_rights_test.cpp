#include "e2e/deploy/fixture.hpp"

namespace keelson::test::deploy {
namespace {

/// How RBAC puts it, as a text log quotes that.
std::string refusal_of(const Grant& grant) {
  return fmt::format(R"(cannot {} resource \"{}\")", grant.verb, grant.resource);
}

std::string new_namespace() {
  static int count = 0;
  std::string name = fmt::format("work-{}", ++count);
  strict_cluster().apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}");
  return name;
}

void check_refusal(const Words& arguments, const Grant& withheld, const std::string& expected) {
  CAPTURE(withheld.text());
  const Installed installed{arguments, strict_cluster(), withheld};
  Replica{installed.kubeconfig(), arguments + Words{"--set=election.namespace=" + installed.ns()}}
      .check_logs(expected);
}

}  // namespace

TEST_CASE("the log names a missing right to watch, write or lead", "[deploy][rights]") {
  const std::vector<Grant> grants{{"watch", "certificatesigningrequests"},
                                  {"get", "leases"},
                                  {"create", "leases"},
                                  {"update", "leases"},
                                  {"create", "subjectaccessreviews"},
                                  {"update", "certificatesigningrequests/approval"},
                                  {"update", "certificatesigningrequests/status"}};
  const Words arguments = Words{"--controllers=node-certificate-approver,certificate-signer",
                                "--set=election.retry_period=200ms"} +
                          local_ca();
  for (const Grant& grant : grants) {
    file_request();
    check_refusal(arguments, grant, refusal_of(grant));
  }
  const Grant list{"list", "certificatesigningrequests"};
  check_refusal(arguments + Words{"--set=runtime.streaming_lists=false"}, list, refusal_of(list));
  for (const char* verb : {"approve", "sign"}) {
    file_request();
    check_refusal(arguments, {verb, "signers"},
                  fmt::format(R"(the verb \"{}\" on resource \"signers\")", verb));
  }
}

TEST_CASE("a standby that may not watch the Lease says so, and still takes over",
          "[deploy][rights]") {
  const Grant watch{"watch", "leases"};
  const Installed installed{{"--controllers=oidc-certificate-approver"}, strict_cluster(), watch};
  const Words printed{"--config", installed.config()};
  const Replica leader{installed.kubeconfig(), printed};
  leader.check_logs("leading");
  const Replica standby{installed.kubeconfig(), printed};
  standby.check_logs(refusal_of(watch));
  CHECK(leader.process.terminate().code == 0);
  standby.check_logs("leading");
}

TEST_CASE("the log names a missing right to record an Event", "[deploy][rights]") {
  const testkit::ReservedPort nobody;
  const testkit::TempDir folder;
  const auto signer = folder.write("signer", fmt::format(R"({{current-context: s,
      clusters: [{{name: s, cluster: {{server: "http://{}"}}}}],
      contexts: [{{name: s, context: {{cluster: s}}}}]}})",
                                                         nobody.address()));
  file_request();
  check_refusal({"--controllers=node-certificate-approver,certificate-signer",
                 "--set=loops.certificate-signer.remote_kubeconfig=" + signer.string()},
                {"create", "events"}, refusal_of({"create", "events"}));

  const std::string ns = new_namespace();
  strict_cluster().apply(fmt::format(R"({{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster,
      metadata: {{name: bad, namespace: {}}}, spec: {{serviceClusterIPRange: none}}}})",
                                     ns));
  for (const Grant& grant : {Grant{"get", "events"}, Grant{"create", "events"}}) {
    check_refusal({"--controllers=kubedns-defaults", "--set=runtime.namespaces=" + ns}, grant,
                  refusal_of(grant));
  }
}

TEST_CASE("a child takes the rights to create it and to its owner's finalizers",
          "[deploy][rights]") {
  struct Row {
    std::string loop, owners, owner, children, child;
  };
  const std::string fleet = "apiVersion: placement.kubernetes-fleet.io/v1alpha1, kind: ";
  const std::string policy = "policy: {overrideRules: [{}]}";
  const std::vector<Row> rows{
      {"kubedns-defaults", "clusters", "apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, spec: {}",
       "configmaps", "o-kubedns"},
      {"authenticator", "controlplanes", "apiVersion: kit.k8s.sh/v1alpha1, kind: ControlPlane",
       "daemonsets", "o-authenticator"},
      {"resource-override", "resourceoverrides",
       fleet + "ResourceOverride, spec: {resourceSelectors: [], " + policy + "}",
       "resourceoverridesnapshots", "o-0"},
      {"cluster-resource-override", "clusterresourceoverrides",
       fleet + "ClusterResourceOverride, spec: {clusterResourceSelectors: [], " + policy + "}",
       "clusterresourceoverridesnapshots", "o-0"}};
  for (const Row& row : rows) {
    CAPTURE(row.loop);
    const std::string ns = new_namespace();
    strict_cluster().apply(
        fmt::format("metadata: {{name: o, namespace: {}}}\n<<: {{{}}}", ns, row.owner));
    const Words arguments{"--controllers=" + row.loop, "--set=runtime.namespaces=" + ns,
                          "--set=loops.authenticator.account_id=123456789012"};
    check_refusal(arguments, {"update", row.owners + "/finalizers"},
                  R"(the verb \"update\" on the owner's \"finalizers\")");
    check_refusal(arguments, {"create", row.children}, refusal_of({"create", row.children}));

    const Installed installed{arguments, strict_cluster()};
    const Replica replica{installed.kubeconfig(), {"--config", installed.config()}};
    CHECK(eventually(
        [&] { return !strict_cluster().get({row.children, row.child, "-n", ns}).is_null(); }));
  }
}

}  // namespace keelson::test::deploy
