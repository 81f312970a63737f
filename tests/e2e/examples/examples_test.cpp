#include <keelson/testkit/port.hpp>
#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"
#include "support/cluster.hpp"

#include <regex>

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

TEST_CASE("the operator example defaults, checks and deploys a Site") {
  const TempDir dir;
  const ReservedPort port;
  const CertificateAuthority ca;
  const KeyPair pair = ca.server();
  cluster().apply(project_file("examples/operator/crd.yaml"));
  const Process example = start_example(
      "operator", {port.address(), dir.write("crt", pair.certificate), dir.write("key", pair.key)});
  std::string hooks = project_file("examples/operator/webhooks.yaml");
  hooks = std::regex_replace(hooks, std::regex{"WEBHOOK_URL"}, "https://" + port.address());
  cluster().apply(
      std::regex_replace(hooks, std::regex{"CA_BUNDLE"}, encode_base64(ca.certificate())));

  const std::string site = R"({"apiVersion":"example.com/v1","kind":"Site",
                               "metadata":{"name":"blog"},"spec":{"image":"web:latest"}})";
  REQUIRE(eventually([&] {
    const Exit tried = cluster().try_kubectl({"create", "--dry-run=server", "-f", "-"}, site);
    return contains(tried.err, "Warning: pin the image's tag");
  }));
  cluster().kubectl({"create", "-f", "-"}, site);
  CHECK(eventually(
      [] { return field_of("cm/site-directory", "/data/blog") == "blog.default.example.com"; }));
  const Exit moved = cluster().try_kubectl(
      {"patch", "site/blog", "--type=merge", "-p", R"({"spec":{"host":"other"}})"});
  CHECK(contains(moved.err, "spec.host cannot be changed"));
  cluster().kubectl({"delete", "site/blog"});
  CHECK(field_of("cm/site-directory", "/data/blog").empty());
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

TEST_CASE("the tutorial's code is the examples' code") {
  const std::string tutorial = project_file("docs/tutorial.md");
  std::size_t sources = 0;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator{source_root() / "examples"}) {
    if (file.path().extension() != ".cpp" && file.path().extension() != ".hpp") continue;
    const std::string path = file.path().lexically_relative(source_root());
    CAPTURE(path);
    const bool shown =
        contains(tutorial, fmt::format("(../{})\n\n```cpp\n{}```\n", path, project_file(path)));
    CHECK(shown);
    ++sources;
  }
  std::size_t listings = 0;
  for (auto at = tutorial.find("```cpp"); at != std::string::npos;
       at = tutorial.find("```cpp", at + 1)) {
    ++listings;
  }
  CHECK(sources > 0);
  CHECK(listings == sources);
}

}  // namespace keelson::transport_test
