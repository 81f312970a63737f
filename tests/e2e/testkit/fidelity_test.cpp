#include <keelson/testkit/simulated_server.hpp>

#include "support/api_conformance.hpp"
#include "support/cluster.hpp"

namespace keelson::test {

TEST_CASE("the real server behaves as the simulated one is held to", "[fidelity]") {
  const testkit::Runner runner;
  conformance::check_all({&runner, must(Transport::create(runner.executor(), cluster().config()))});
}

TEST_CASE("kubectl works against the simulated server", "[fidelity]") {
  testkit::SimulatedServer server{{.aggregated_discovery = GENERATE(true, false)}};
  server.put(json(R"({"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"}})"));
  const std::string kubeconfig = server.kubeconfig();
  CHECK(cluster().kubectl({"--kubeconfig", kubeconfig, "get", "deploy", "-o", "name"}) ==
        "deployment.apps/web\n");
  cluster().kubectl({"--kubeconfig", kubeconfig, "delete", "deploy", "web"});
  CHECK(server.keys({"apps/v1", "Deployment"}).empty());
}

}  // namespace keelson::test
