#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"
#include "support/cluster.hpp"

namespace keelson::transport_test {
namespace {

/// Who the API server takes the caller to be.
Json whoami(const Caller& caller) {
  const auto response = must(caller.send(
      {.method = Method::post,
       .target = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
       .headers = {{"Content-Type", "application/json"}},
       .body = R"({"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"})"}));
  if (!response.ok()) return {{"username", std::to_string(response.status)}};
  return json(response.body).at("status").at("userInfo");
}

std::string username(const Caller& caller) {
  return std::string{string_at(whoami(caller), "/username")};
}

std::string token_of_new_account(const std::string& name) {
  cluster().kubectl({"create", "serviceaccount", name, "-n", "default"});
  return std::string{trim(cluster().kubectl({"create", "token", name, "-n", "default"}))};
}

/// A kubeconfig for the cluster, with this user.
std::filesystem::path kubeconfig_as(const TempDir& dir, const std::string& user) {
  return dir.write("config", fmt::format(R"(
current-context: main
contexts: [{{name: main, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "{}", certificate-authority: "{}"}}}}]
users: [{{name: u, user: {{{}}}}}])",
                                         cluster().config().server,
                                         cluster().ca_certificate_file().string(), user));
}

}  // namespace

TEST_CASE("a kubeconfig that kubectl merged and flattened authenticates") {
  const Runner runner;
  const TempDir dir;
  const auto flat = cluster().kubectl(
      {"--kubeconfig", cluster().kubeconfig_for("ada"), "config", "view", "--flatten"});
  CHECK(username({runner, must(ClusterConfig::discover({dir.write("flat", flat)}))}) == "ada");
}

TEST_CASE("a certificate chain authenticates, and rotates once it is refused") {
  const Runner runner;
  const TempDir dir;
  const auto middle = cluster().authority().intermediate("middle");
  const auto issue = [&](const char* name, Duration lifetime) {
    const KeyPair pair = middle.issue({.common_name = name, .lifetime = lifetime});
    dir.write("crt", pair.certificate);
    dir.write("key", pair.key);
  };
  issue("expired", -1min);
  const Caller caller{runner, must(ClusterConfig::discover({kubeconfig_as(
                                  dir, "client-certificate: crt, client-key: key")}))};
  CHECK(username(caller) == "401");
  issue("renewed", 1h);
  CHECK(username(caller) == "renewed");
}

TEST_CASE("a Pod's token and CA rotate under a running client") {
  const Runner runner;
  const TempDir dir;
  const std::string server = cluster().config().server;
  dir.write("token", "expired");
  dir.write("ca.crt", CertificateAuthority{"previous"}.certificate());
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment.
  ::setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  ::setenv("KUBERNETES_SERVICE_PORT", server.substr(server.rfind(':') + 1).c_str(), 1);
  const auto config = ClusterConfig::in_cluster(dir.path());
  ::unsetenv("KUBERNETES_SERVICE_HOST");
  // NOLINTEND(concurrency-mt-unsafe)
  const Caller caller{runner, must(config)};

  CHECK(caller.get("/version").is(Errc::unreachable));
  dir.write("ca.crt", cluster().authority().certificate());
  CHECK(username(caller) == "401");
  dir.write("token", token_of_new_account("pod"));
  CHECK(username(caller) == "system:serviceaccount:default:pod");
}

TEST_CASE("an exec plugin serves kubectl and us alike") {
  const Runner runner;
  const TempDir dir;
  dir.write_program("bin/plugin", R"sh(#!/bin/sh
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential",'
printf '"status":{"token":"%s"}}' "$(cat "$1")"
)sh");
  const auto token = dir.write("token", "revoked");
  const auto kubeconfig = kubeconfig_as(
      dir, fmt::format("exec: {{apiVersion: client.authentication.k8s.io/v1, command: bin/plugin, "
                       "args: ['{}'], interactiveMode: Never}}",
                       token.string()));
  const Caller caller{runner, must(ClusterConfig::discover({kubeconfig}))};
  CHECK(username(caller) == "401");
  dir.write("token", token_of_new_account("plugin"));
  CHECK(username(caller) == "system:serviceaccount:default:plugin");
  CHECK(contains(cluster().kubectl({"--kubeconfig", kubeconfig, "auth", "whoami"}),
                 username(caller)));
}

TEST_CASE("the server understands our impersonation and tls-server-name") {
  const Runner runner;
  auto config = cluster().config();
  config.impersonate = {
      .user = "grace", .uid = "7", .groups = {"a", "b"}, .extra = {{"x.io/why", {"1", "2"}}}};
  config.tls_server_name = "localhost";
  CHECK(whoami({runner, config}) == json(R"({"username":"grace","uid":"7",
      "groups":["a","b","system:authenticated"],"extra":{"x.io/why":["1","2"]}})"));
  config.tls_server_name = "elsewhere.test";
  CHECK(Caller{runner, config}.get("/version").is(Errc::unreachable));
}

TEST_CASE("the server's gzip, its refusal of a huge body and its watches are all read") {
  const Runner runner;
  const Caller caller{runner, cluster().config()};
  const std::string maps = "/api/v1/namespaces/default/configmaps";
  const auto create = [&](const std::string& value) {
    const Json map{{"metadata", {{"name", "wide"}}}, {"data", {{"k", value}}}};
    return must(caller.send({.method = Method::post,
                             .target = maps,
                             .headers = {{"Content-Type", "application/json"}},
                             .body = to_text(map)}));
  };
  CHECK(create(std::string(3'200'000, 'x')).status == 413);
  const std::string value(1'000'000, '<');
  CHECK(create(value).status == 201);

  const auto fetched = must(caller.get(maps + "/wide"));
  CHECK(find_header(fetched.headers, "Content-Encoding") == "gzip");
  CHECK((string_at(json(fetched.body), "/data/k") == value));

  const auto watch = must(runner.run(caller.transport->open(
      {.target = maps + "?watch=1&timeoutSeconds=3&fieldSelector=metadata.name%3Dwide"})));
  std::string event;
  while (!event.ends_with('\n')) {
    const auto bytes = must(runner.run(watch->read()));
    REQUIRE_FALSE(bytes.empty());
    event += bytes;
  }
  CHECK((string_at(json(event), "/object/data/k") == value));
  CHECK(must(runner.run(watch->read())).empty());
}

}  // namespace keelson::transport_test
