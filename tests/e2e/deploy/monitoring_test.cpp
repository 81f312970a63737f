#include "e2e/deploy/fixture.hpp"

namespace keelson::test::deploy {
namespace {

HttpResponse get_plain(const testkit::ReservedPort& port, std::string target) {
  const testkit::Runner runner;
  const auto peer =
      must(Transport::create(runner.executor(), {.server = "http://" + port.address()}));
  return must(runner.run(peer->send({.target = std::move(target)})));
}

std::string token_of_new(const std::string& ns, const std::string& account) {
  strict_cluster().kubectl({"create", "serviceaccount", account, "-n", ns});
  return strict_cluster().config_for_account({ns, account}).token.data;
}

Words secure_on(const testkit::ReservedPort& port) {
  return {"--controllers=oidc-certificate-approver", "--set=http.metrics_secure=true",
          "--set=http.metrics_listen=" + port.address()};
}

}  // namespace

TEST_CASE("secure metrics are for those who may get them, from any replica", "[deploy][metrics]") {
  const testkit::ControlPlane& plane = strict_cluster();
  const testkit::ReservedPort port;
  const Installed installed{secure_on(port) + Words{"--name=secure"}, plane};
  const std::string stranger = token_of_new(installed.ns(), "stranger");
  plane.kubectl({"create", "clusterrolebinding", installed.ns(), "--serviceaccount",
                 installed.ns() + ":reader", "--clusterrole",
                 "secure." + installed.ns() + "-metrics-reader"});
  const std::string reader = token_of_new(installed.ns(), "reader");

  const Words role = GENERATE(Words{}, Words{"--dry-run"});
  const Replica replica{installed.kubeconfig(),
                        Words{"--config", installed.config()} + secure_on(port) + role};
  CHECK(scrape(port, "").status == 401);
  CHECK(scrape(port, "no-such-token").status == 401);
  CHECK(scrape(port, stranger).status == 403);
  CHECK_FALSE(contains(scrape(port, stranger).body, "keelson_"));
  for (int again = 0; again < 5; ++again)
    CHECK(contains(scrape(port, reader).body, "\nkeelson_build_info{version=\""));
  const auto reviews = [&] {
    return std::ranges::count_if(plane.audit_log(), [&](const testkit::AuditEntry& entry) {
      return entry.user == installed.user() && entry.resource == "tokenreviews";
    });
  };
  CHECK(eventually([&] { return reviews() >= 3; }));
  CHECK(reviews() <= 4);

  CHECK(get_plain(replica.port, "/healthz").status == 200);
  CHECK(get_plain(replica.port, "/metrics").status == 404);
  CHECK_FALSE(contains(replica.process.terminate().err, reader));
}

TEST_CASE("secure metrics let nobody in while the server cannot be asked", "[deploy][metrics]") {
  const testkit::ReservedPort port;
  const Grant withheld =
      GENERATE(Grant{"create", "tokenreviews"}, Grant{"create", "subjectaccessreviews"});
  const Installed installed{secure_on(port), strict_cluster(), withheld};
  const Replica replica{installed.kubeconfig(),
                        Words{"--config", installed.config()} + secure_on(port)};
  CHECK(scrape(port, token_of_new(installed.ns(), "reader")).status == 500);
  replica.check_logs("cannot create resource \\\"" + withheld.resource);
}

TEST_CASE("an approval that cannot be stored is not counted, and an Event says why", "[deploy]") {
  const auto [loop, signer] = GENERATE(table<std::string, std::string>(
      {{"node-certificate-approver", "kubernetes.io/kube-apiserver-client-kubelet"},
       {"istiod-certificate-approver", "pki.gke.io/istiod"},
       {"oidc-certificate-approver", "pki.gke.io/gke-oidc"}}));
  const testkit::ControlPlane& plane = strict_cluster();
  const Installed installed{
      {"--controllers=" + loop}, plane, {"update", "certificatesigningrequests/approval"}};
  const std::string request = file_request(signer);
  const Replica replica{installed.kubeconfig(), {"--config", installed.config()}};

  Json events;
  CHECK(eventually([&] {
    events = plane.get({"events.events.k8s.io", "--field-selector", "regarding.name=" + request});
    return find_at(events, "/items/0/series") != nullptr;
  }));
  CHECK(string_at(events, "/items/0/reason") == "ApprovalError");
  CHECK(contains(string_at(events, "/items/0/note"), "certificatesigningrequests/approval"));
  const std::string metrics = get_plain(replica.port, "/metrics").body;
  CHECK_FALSE(contains(metrics, R"(status="approve")"));
  CHECK(contains(metrics, R"(status="update_error")") == loop.starts_with("node-"));
  plane.kubectl({"delete", "csr", request});
}

TEST_CASE("a dry run counts no approval", "[deploy]") {
  const Installed installed{{"--controllers=node-certificate-approver"}, strict_cluster()};
  file_request();
  const Replica replica{installed.kubeconfig(), {"--config", installed.config(), "--dry-run"}};
  replica.check_logs("dry run: not updating");
  std::string metrics;
  CHECK(eventually([&] {
    return contains(metrics = get_plain(replica.port, "/metrics").body, "updateApproval");
  }));
  CHECK_FALSE(contains(metrics, R"(status="approve")"));
}

}  // namespace keelson::test::deploy
