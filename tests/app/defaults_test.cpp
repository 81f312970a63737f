#include <keelson/testkit/process.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/yaml.hpp>
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::defaults_command {
namespace {

testkit::Exit run_keelson(std::vector<std::string> args, std::string input = {}) {
  args.insert(args.begin(), keelson_program());
  return testkit::run_command({.args = std::move(args), .input = std::move(input)});
}

const std::string cluster_file = R"(apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes}

---

apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: a.example.com}
spec:
  serviceClusterIPRange: 10.96.0.0/12
)";

const std::string newer_cluster = R"(---
apiVersion: kops.k8s.io/v1alpha3
kind: Cluster
spec:
  networking: {nonMasqueradeCIDR: "::/0"}
)";

TEST_CASE("defaults finds the Cluster among other documents, however saved", "[defaults]") {
  const auto clean = run_keelson({"defaults", "-f", "-", "-o", "json"}, cluster_file);
  REQUIRE(clean.code == 0);
  CHECK(json(clean.out).at("serverIP") == "10.96.0.10");

  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : cluster_file) windows += letter == '\n' ? "\r\n" : std::string{letter};
  const testkit::TempDir folder;
  const auto saved = run_keelson({"defaults", "-f", folder.write("cluster.yaml", windows)});
  CHECK(must(parse_yaml(saved.out)) == json(clean.out));
}

TEST_CASE("defaults prints a result for each Cluster", "[defaults]") {
  const char* format = GENERATE("yaml", "json");
  const auto exit =
      run_keelson({"defaults", "-f", "-", "-o", format}, cluster_file + newer_cluster);
  const auto results = must(parse_yaml_documents(exit.out));
  REQUIRE(results.size() == 2);
  CHECK(results[1].value.at("serverIP") == "fd00:5e4f:ce::a");
}

TEST_CASE("defaults prints nothing but the place and cause of a fault", "[defaults]") {
  const testkit::TempDir folder;
  const auto file =
      folder.write("c.yaml", cluster_file + newer_cluster + "  kubeDNS: {memoryLimit: lots}\n");
  const auto bad = run_keelson({"defaults", "-f", file});
  CHECK(bad.code == 2);
  CHECK(bad.out.empty());
  CHECK(contains(bad.err, "c.yaml:13"));
  CHECK(contains(bad.err, "spec.kubeDNS.memoryLimit"));

  const auto none =
      run_keelson({"defaults", "-f", "-"}, "{apiVersion: cluster.x-k8s.io/v1, kind: Cluster}");
  CHECK(none.code == 2);
  CHECK(contains(none.err, "no Cluster"));
}

}  // namespace
}  // namespace keelson::test::defaults_command
