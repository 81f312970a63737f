#include "app/gcp/translation.hpp"
#include "support/check.hpp"

namespace keelson::test::gcp_flags {
namespace {

using Words = std::vector<std::string>;

Result<app::gcp::Translation> translated(Words arguments) {
  arguments.insert(arguments.begin(), "--cluster-signing-gke-kubeconfig=s");
  const auto flags = app::gcp::CommandLine::parse(arguments);
  if (!flags) return flags.error();
  return app::gcp::translate(*flags);
}

std::string value_of(const Words& arguments, const std::string& key) {
  std::string value = "unset";
  const auto plan = must(translated(arguments));
  for (const auto& setting : plan.run.config.overrides) {
    if (setting.key() == key) value = setting.value.as_string().c_str();
  }
  return value;
}

TEST_CASE("the drop-in's defaults are the original's", "[gcp]") {
  const auto plan = must(translated({}));
  CHECK(plan.listen == ":8089");
  CHECK(value_of({}, "http.metrics_listen") == "unset");
  const auto configuration = must(app::Configuration::load(plan.run.config));
  CHECK(configuration->runtime().elect);
  CHECK(configuration->runtime().election.name == "gcp-controller-manager");
  REQUIRE(configuration->loops().size() == 5);
  CHECK(configuration->loops().front()->options().concurrency == 20);
  CHECK(configuration->loops().front()->options().rate.value().burst == 200);
  CHECK(value_of({}, "loops.node-certificate-approver.allow_legacy_kubelet") == "true");
  CHECK(value_of({}, "loops.node-annotator.gce_config") == "/etc/gce.conf");
  CHECK(value_of({"--project-id=p"}, "loops.node-annotator.gce_config") == "unset");
}

TEST_CASE("flags are read as Go programs read them", "[gcp]") {
  for (const char* off : {"--leader-elect=false", "-leader-elect=0", "--leader_elect=F"}) {
    CHECK(value_of({off}, "election.enabled") == "false");
  }
  for (const Words& loud :
       {Words{"-v=4"}, Words{"-v", "5"}, Words{"-v9"}, Words{"--v=2", "--v=4"}}) {
    CHECK(value_of(loud, "log.level") == "debug");
  }
  CHECK(value_of({"--log_dir", "x", "-logtostderr", "-v=2"}, "log.level") == "info");
  CHECK(must(translated({"--bind-address", "::1", "--port=1"})).listen == "[::1]:1");
  CHECK(value_of({"--metrics-port=8089"}, "http.metrics_listen") == "unset");
  CHECK(value_of({"--metrics-port=9"}, "http.metrics_listen") == ":9");
}

TEST_CASE("the first entry that names a loop decides whether it runs", "[gcp]") {
  const auto loops = [](const Words& arguments) {
    return must(translated(arguments)).run.config.controllers;
  };
  CHECK(loops({"--controllers=node-annotator,-node-annotator,unknown,node-syncer"}) ==
        Words{"node-annotator"});
  CHECK(loops({"--controllers=-node-annotator", "--controllers=*,node-annotator"}).size() == 4);
  CHECK(loops({"--direct-path", "--hms-sync-node-url=a", "--hms-authorize-sa-mapping-url=b"})
            .size() == 7);
}

TEST_CASE("a wrong flag, or a loop with no endpoint, is refused by name", "[gcp]") {
  const std::vector<std::pair<Words, std::string>> rows{
      {{"--prot=1"}, "unknown flag --prot; the nearest is --port"},
      {{"--port"}, "--port needs a value"},
      {{"--port=70000"}, R"(--port: "70000" is not a port)"},
      {{"--direct-path=maybe"}, "--direct-path: expected true or false"},
      {{"--direct-path", "false"}, R"(unexpected argument "false")"},
      {{"--direct-path"}, "service-account-verifier needs --hms-authorize-sa-mapping-url"},
      {{"--cluster-signing-gke-kubeconfig="}, "certificate-signer needs --cluster-signing"},
      {{"--controllers="}, "--controllers and --direct-path leave no loop"}};
  for (const auto& [arguments, start] : rows) {
    const Error error = error_of(translated(arguments));
    CHECK(error.code == Errc::bad_input);
    CHECK(error.text().substr(0, start.size()) == start);
  }
}

}  // namespace
}  // namespace keelson::test::gcp_flags
