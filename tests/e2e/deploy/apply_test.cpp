#include <keelson/text.hpp>

#include "e2e/deploy/fixture.hpp"

namespace keelson::test::deploy {
namespace {

std::string kubectl_apply(const Words& arguments) {
  return strict_cluster().kubectl({"apply", "--warnings-as-errors", "-f", "-"},
                                  manifests(arguments).out);
}

Json printed_object(const std::string& text, std::string_view kind) {
  for (YamlDocument& document : must(parse_yaml_documents(text))) {
    if (string_at(document.value, "/kind") == kind) return std::move(document.value);
  }
  throw std::runtime_error{"no " + std::string{kind} + " was printed"};
}

}  // namespace

TEST_CASE("kubectl applies every loop at once, and its Pod passes the restricted level",
          "[deploy]") {
  const testkit::ControlPlane& plane = strict_cluster();
  plane.apply(R"({apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {
      pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}})");
  const Words arguments{
      "-n",
      "strict",
      "--crds",
      "--name=all",
      "--set=http.metrics_listen=127.0.0.1:9090",
      "--controllers=node-certificate-approver,certificate-signer,node-annotator",
      "--controllers=istiod-certificate-approver,oidc-certificate-approver",
      "--controllers=service-account-verifier,node-syncer",
      "--controllers=resource-override,cluster-resource-override,authenticator,kubedns-defaults",
      "--set=loops.service-account-verifier.hms_url=https://example.com/a",
      "--set=loops.node-syncer.hms_url=https://example.com/b"};
  CHECK(contains(kubectl_apply(arguments), "poddisruptionbudget.policy/all created"));
  const auto deployment = [&] { return plane.get({"deployment", "all", "-n", "strict"}); };

  Json pod = deployment().at_pointer("/spec/template");
  merge_into(pod, json(R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}})"));
  const auto admission = [&] {
    return plane.try_kubectl({"create", "-n", "strict", "--dry-run=server", "-f", "-"},
                             to_text(pod));
  };
  CHECK(admission().code == 0);
  pod.at_pointer("/spec/securityContext").as_object().erase("seccompProfile");
  CHECK(contains(admission().err, "violates PodSecurity"));

  const Json before = deployment().at("spec");
  kubectl_apply(arguments);
  CHECK(deployment().at("spec") == before);
  kubectl_apply(arguments + Words{"--set=log.level=debug"});
  CHECK(deployment().at_pointer("/spec/template") != before.at("template"));
  kubectl_apply(arguments + Words{"--set=election.enabled=false"});
  CHECK(string_at(deployment(), "/spec/strategy/type") == "Recreate");
}

TEST_CASE("the printed Pod signs with the CA of the Secret that the advice makes", "[deploy]") {
  const testkit::ControlPlane& plane = strict_cluster();
  const auto printed = manifests({"--controllers=node-certificate-approver,certificate-signer"});
  plane.kubectl({"apply", "-f", "-"}, printed.out);

  const testkit::TempDir home;
  home.write("ca.crt", plane.authority().certificate());
  home.write("ca.key", plane.authority().key());
  const std::size_t from = printed.err.find("create secret");
  std::istringstream words{printed.err.substr(from, printed.err.find('\n', from) - from)};
  Words advice;
  for (std::string word; words >> word; advice.push_back(word)) {
    if (word.starts_with("--from-file")) word.insert(word.rfind('=') + 1, (home / "").string());
  }
  plane.kubectl(advice);

  const Json deployment = printed_object(printed.out, "Deployment");
  const testkit::TempDir root;
  Words arguments = mount_pod(deployment.at_pointer("/spec/template/spec"), "kube-system", root);
  REQUIRE(arguments.front() == "run");
  arguments.erase(arguments.begin());
  const Replica replica{Installed::account_kubeconfig(plane, "kube-system"), arguments};
  const std::string request = file_request();
  CHECK(eventually([&] { return is_signed(request); }));
  CHECK_FALSE(contains(replica.process.terminate().err, "forbidden"));
}

TEST_CASE("the account also runs the user's own configuration, or says which Lease it lacks",
          "[deploy]") {
  const Words own{"--controllers=oidc-certificate-approver"};
  kubectl_apply(own);
  Replica{Installed::account_kubeconfig(strict_cluster(), "kube-system"), own}.check_logs(
      "leading");

  const Installed elsewhere{own, strict_cluster()};
  Replica{elsewhere.kubeconfig(), own}.check_logs(R"(in the namespace \"kube-system\")");
  Replica{elsewhere.kubeconfig(), own + Words{"--set=election.namespace=" + elsewhere.ns()}}
      .check_logs("leading");
}

TEST_CASE("installations from one file all lead, and replicas of one take turns", "[deploy]") {
  const Words arguments{"--config", source_root() / "config.toml", "--controllers=node-annotator"};
  const Installed first{arguments, strict_cluster()};
  const Installed second{arguments, strict_cluster()};
  const Replica leader{first.kubeconfig(), {"--config", first.config()}};
  const Replica neighbour{second.kubeconfig(), {"--config", second.config()}};
  leader.check_logs("leading");
  neighbour.check_logs("leading");

  const Replica standby{first.kubeconfig(), {"--config", first.config()}};
  standby.check_logs("standing by");
  CHECK(leader.process.terminate().code == 0);
  standby.check_logs("leading");
  // With no Node in the cluster, the annotator has nothing to write.
  CHECK(
      eventually([&] { return first.misfits() == std::set<std::string>{"unused: update nodes"}; }));
}

TEST_CASE("shards use the rights to Leases that they are given", "[deploy]") {
  const Installed installed{{"--controllers=node-certificate-approver", "--set=election.shards=3"},
                            strict_cluster()};
  const Replica replica{installed.kubeconfig(), {"--config", installed.config()}};
  replica.check_logs("key=" + file_request());
  CHECK(replica.process.terminate().code == 0);
  installed.check_least_privilege();
}

TEST_CASE("a dry run has the rights to show what would change", "[deploy]") {
  const Installed installed{{"--controllers=node-certificate-approver"}, strict_cluster()};
  file_request();
  const Replica replica{installed.kubeconfig(), {"--config", installed.config(), "--dry-run"}};
  replica.check_logs("~ /status: {} -> ");
}

}  // namespace keelson::test::deploy
