#include "fixture.hpp"

namespace keelson::test::run {
namespace {

constexpr std::string_view cluster_definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.kops.k8s.io
  annotations: {api-approved.kubernetes.io: unapproved}
spec:
  group: kops.k8s.io
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
)";

void add_cluster(const std::string& ns) {
  cluster().apply(R"({"apiVersion":"kops.k8s.io/v1alpha2","kind":"Cluster",
    "spec":{"serviceClusterIPRange":"100.64.0.0/13","kubernetesVersion":"1.34.0"},
    "metadata":{"name":"c","namespace":")" +
                  ns + "\"}}");
}

void grant_tenant(const std::string& ns) {
  cluster().apply(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant, namespace: )" +
                  ns + R"(}
rules:
- {apiGroups: [kops.k8s.io], resources: [clusters], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
)");
  cluster().kubectl(
      {"create", "rolebinding", "tenant", "-n", ns, "--role=tenant", "--user=tenant"});
}

bool is_published(const std::string& ns) {
  return !cluster().get({"configmap", "c-kubedns", "-n", ns}).is_null();
}

}  // namespace

TEST_CASE("with runtime.namespaces, Roles are enough", "[namespaces]") {
  for (const char* ns : {"team-a", "team-b", "team-c"})
    cluster().kubectl({"create", "namespace", ns});
  for (const char* ns : {"team-a", "team-b"}) grant_tenant(ns);
  Words arguments{"--controllers", "kubedns-defaults",
                  "--kubeconfig",  cluster().kubeconfig_for("tenant"),
                  "--set",         "election.namespace=team-a"};
  {
    const Keelson unconfined{arguments};
    const auto readiness_says = [&](std::string_view text) {
      return eventually([&] { return contains(unconfined.get("/readyz").body, text); });
    };
    REQUIRE(readiness_says("Cluster.kops.k8s.io"));
    cluster().apply(std::string{cluster_definition});
    REQUIRE(readiness_says("at the cluster scope"));
    CHECK(unconfined.process.terminate().code == 0);
  }

  for (const char* ns : {"team-c", "team-a"}) add_cluster(ns);
  arguments.insert(arguments.end(), {"--set", "runtime.namespaces=team-a,team-b"});
  const Keelson confined{arguments};
  REQUIRE(confined.is_ready());
  add_cluster("team-b");
  CHECK(eventually([] { return is_published("team-a") && is_published("team-b"); }));
  CHECK_FALSE(is_published("team-c"));
  const auto exit = confined.process.terminate();
  CHECK(exit.code == 0);
  CHECK_FALSE(contains(exit.err, "forbidden"));
}

}  // namespace keelson::test::run
