#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"
#include "support/cluster.hpp"

namespace keelson::transport_test {
namespace {

Process start_example(const std::string& name, std::vector<std::string> args = {}) {
  args.insert(args.begin(), keelson_program().parent_path() / "examples" / ("example_" + name));
  return Process{{.args = std::move(args), .env = {{"KUBECONFIG", cluster().kubeconfig()}}}};
}

std::string field_of(const std::string& object, std::string_view pointer) {
  return std::string{string_at(cluster().get({object}), pointer)};
}

std::string project_file(const std::string& path) {
  return must(read_text_file(source_root() / path));
}

}  // namespace

TEST_CASE("the readiness example follows a DaemonSet") {
  const Process example = start_example("readiness");
  cluster().apply(R"(
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: agent}]})");
  const auto says = [](const char* ready) {
    return eventually([&] { return field_of("cm/agent-readiness", "/data/ready") == ready; });
  };
  REQUIRE(says("0"));
  cluster().kubectl({"patch", "ds/agent", "--subresource=status", "--type=merge", "-p",
                     R"({"status":{"numberReady":3}})"});
  CHECK(says("3"));
  cluster().kubectl({"delete", "cm/agent-readiness"});
  CHECK(says("3"));
  CHECK(example.terminate().code == 0);
}

TEST_CASE("the service example lists a node's Pods from its cache") {
  cluster().apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}");
  const auto schedule = [](const char* name, const char* node) {
    cluster().apply(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}, spec: "
                    "{{nodeName: {}, containers: [{{name: c, image: i}}]}}}}",
                    name, node));
  };
  schedule("a", "one");
  schedule("b", "two");
  const Process example = start_example("service");
  REQUIRE(eventually([&] { return example.out().ends_with('\n'); }));
  const Runner runner;
  const Caller caller{runner, {.server = example.out()}};
  CHECK(eventually([&] { return must(caller.get("/one")).body == "default/a\n"; }));
  schedule("c", "one");
  CHECK(eventually([&] { return must(caller.get("/one")).body == "default/a\ndefault/c\n"; }));
  CHECK(example.terminate().code == 0);
}

TEST_CASE("the tutorial's listings are the files that they link to") {
  const std::string tutorial = project_file("docs/tutorial.md");
  for (const std::string name : {"starter/api.hpp", "starter/operator.cpp", "service/main.cpp"}) {
    const std::string path = "examples/" + name;
    CAPTURE(path);
    const bool shown =
        contains(tutorial, fmt::format("(../{})\n\n```cpp\n{}```\n", path, project_file(path)));
    CHECK(shown);
  }
  std::size_t listings = 0;
  for (auto at = tutorial.find("```cpp"); at != std::string::npos;
       at = tutorial.find("```cpp", at + 1)) {
    ++listings;
  }
  CHECK(listings == 3);
}

}  // namespace keelson::transport_test
