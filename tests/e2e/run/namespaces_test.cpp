#include "e2e/installed.hpp"
#include "fixture.hpp"

namespace keelson::test::run {
namespace {

void add_cluster(const std::string& ns) {
  cluster().apply(R"({"apiVersion":"kops.k8s.io/v1alpha2","kind":"Cluster",
    "spec":{"serviceClusterIPRange":"100.64.0.0/13","kubernetesVersion":"1.34.0"},
    "metadata":{"name":"c","namespace":")" +
                  ns + "\"}}");
}

bool is_published(const std::string& ns) {
  return !cluster().get({"configmap", "c-kubedns", "-n", ns}).is_null();
}

}  // namespace

TEST_CASE("with runtime.namespaces, Roles are enough", "[namespaces]") {
  for (const char* ns : {"team-a", "team-b", "team-c"})
    cluster().kubectl({"create", "namespace", ns});
  const Installed installed{
      {"--controllers=kubedns-defaults", "--set=runtime.namespaces=team-a,team-b"}};
  const Words arguments{"--config", installed.config(), "--kubeconfig", installed.kubeconfig()};
  Words everywhere = arguments;
  everywhere.emplace_back("--set=runtime.namespaces=");
  {
    const Keelson unconfined{everywhere};
    const auto readiness_says = [&](std::string_view text) {
      return eventually([&] { return contains(unconfined.get("/readyz").body, text); });
    };
    REQUIRE(readiness_says("Cluster.kops.k8s.io"));
    cluster().apply(testkit::run_command(keelson_command({"manifests", "--only=crds",
                                                          "--controllers=kubedns-defaults"}))
                        .out);
    REQUIRE(readiness_says("at the cluster scope"));
    CHECK(unconfined.process.terminate().code == 0);
  }

  for (const char* ns : {"team-c", "team-a"}) add_cluster(ns);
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
