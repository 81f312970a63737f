#include <keelson/http_server.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "fixture.hpp"

namespace keelson::test::run {

TEST_CASE("what cannot start gets one line and exit 2", "[start]") {
  const testkit::TempDir folder;
  const auto file = [&](const char* name, std::string_view text) {
    return folder.write(name, text).string();
  };
  const auto trusting = [&](const char* name, const std::string& authority) {
    return file(name,
                "current-context: c\n"
                "contexts: [{name: c, context: {cluster: c}}]\n"
                "clusters: [{name: c, cluster: {server: '" +
                    cluster().config().server + "', certificate-authority: " + authority + "}}]\n");
  };
  const testkit::Runner runner;
  const auto squatter = must(HttpServer::listen(runner.executor()));
  const std::string taken = "127.0.0.1:" + std::to_string(squatter.port());
  const std::string junk = file("junk.crt", "not a certificate");

  const std::vector<std::pair<Words, std::string>> rows{
      {{}, "node-certificate-approver"},
      {{"--controllers", "signer"}, "the nearest is certificate-signer"},
      {{"--config", folder / "absent.toml"}, "absent.toml"},
      {{"--config", folder.path()}, folder.path()},
      {{"--config", file("typo.toml", "[loops.certificate-signer]\nca_crt = 'x'")},
       "typo.toml:2: unknown key loops.certificate-signer.ca_crt; the nearest is "
       "loops.certificate-signer.ca_cert"},
      {{"--config", file("ca.toml", "[loops.certificate-signer]\nca_cert = 'junk.crt'\nca_key = '" +
                                        cluster().ca_key_file().string() + "'")},
       junk},
      {approver("never", {"--set", "election.shards=0"}), "must be at least 1"},
      {approver("never", {"--set", "http.listen=" + taken}), taken},
      {approver("never", {"--kubeconfig", folder / "absent.yaml"}), "absent.yaml"},
      {approver("never", {"--kubeconfig", file("torn.yaml", "clusters: [{name: 'c")}), "torn.yaml"},
      {approver("never", {"--context", "elsewhere"}), "elsewhere"},
      {approver("never", {"--kubeconfig", trusting("a.yaml", "absent.crt")}), "absent.crt"},
      {approver("never", {"--kubeconfig", trusting("b.yaml", "junk.crt")}), "junk.crt"},
  };
  for (const auto& [arguments, complaint] : rows) {
    const auto exit = Keelson{arguments}.process.wait();
    CAPTURE(arguments, exit);
    CHECK(exit.code == 2);
    CHECK(exit.out.empty());
    CHECK(contains(exit.err, complaint));
    CHECK(std::ranges::count(exit.err, '\n') == 1);
  }
  CHECK(lease("never").is_null());
}

TEST_CASE("without its cluster it stays alive, unready and stoppable", "[start]") {
  const testkit::ReservedPort nobody;
  ClusterConfig gone = cluster().config();
  gone.server = "https://" + nobody.address();
  const Keelson keelson{approver("unreachable", {"--kubeconfig", cluster().kubeconfig_for(gone)})};
  REQUIRE(eventually([&] { return contains(keelson.get("/readyz").body, nobody.address()); }));
  CHECK(keelson.get("/readyz").status == 500);
  CHECK(keelson.get("/healthz").body == "ok");
  CHECK(keelson.process.terminate().code == 0);
}

TEST_CASE("config.toml runs as it is, given a CA", "[start]") {
  const Keelson keelson{
      {"--config", source_root() / "config.toml", "--log-format", "json", "--set",
       "loops.certificate-signer.ca_cert=" + cluster().ca_certificate_file().string(), "--set",
       "loops.certificate-signer.ca_key=" + cluster().ca_key_file().string()}};
  REQUIRE(keelson.is_ready());
  cluster().apply(certificate_request("as-shipped"));
  REQUIRE(eventually([] {
    return !string_at(cluster().get({"csr", "as-shipped"}), "/status/certificate").empty();
  }));
  CHECK_FALSE(holder("keelson").empty());

  const auto exit = keelson.process.terminate();
  CHECK(exit.code == 0);
  CHECK(exit.out.empty());
  REQUIRE_FALSE(exit.err.empty());
  std::istringstream lines{exit.err};
  for (std::string line; std::getline(lines, line);)
    CHECK(string_at(json(line), "/level") == "info");
}

}  // namespace keelson::test::run
