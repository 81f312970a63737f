#include <keelson/http_server.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <csignal>
#include "fixture.hpp"

namespace keelson::test::run {
namespace {

/// An admission webhook that keeps the approval of one request waiting, and so its reconcile.
class HeldApproval {
 public:
  explicit HeldApproval(std::string name) : name_(std::move(name)) {
    cluster().apply(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: {0}}}
webhooks:
- name: hold.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {{url: "{1}", caBundle: {2}}}
  objectSelector: {{matchLabels: {{test: {0}}}}}
  rules:
  - apiGroups: [certificates.k8s.io]
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [certificatesigningrequests, certificatesigningrequests/approval]
)",
                                name_, server_.url(),
                                encode_base64(cluster().authority().certificate())));
    REQUIRE(eventually([&] {
      cluster().kubectl({"create", "--dry-run=server", "-f", "-"}, certificate_request(name_));
      return consulted_.load();
    }));
    cluster().apply(certificate_request(name_));
    REQUIRE(eventually([&] { return holding_.load(); }));
  }
  ~HeldApproval() {
    (void)cluster().try_kubectl({"delete", "validatingwebhookconfiguration", name_});
  }

  void release() const { released_.open(); }

 private:
  Task<Result<ServerResponse>> review(ServerRequest request) {
    Json review = json(request.body);
    consulted_ = true;
    if (string_at(review, "/request/subResource") == "approval") {
      holding_ = true;
      if (auto released = co_await released_.wait(); !released) co_return released.error();
    }
    const JsonObject verdict{{"uid", string_at(review, "/request/uid")}, {"allowed", true}};
    review.as_object()["response"] = verdict;
    co_return ServerResponse::json(200, to_text(review));
  }

  testkit::Runner runner_;
  std::string name_;
  std::atomic<bool> consulted_ = false;
  std::atomic<bool> holding_ = false;
  Gate released_;
  testkit::KeyPair pair_ = cluster().authority().server();
  HttpServer server_ =
      must(HttpServer::listen(runner_.executor(), {.certificate = {.data = pair_.certificate},
                                                   .key = {.data = pair_.key}}));
  testkit::Background serving_ = runner_.start(
      server_.run([this](ServerRequest request) { return review(std::move(request)); }));
};

}  // namespace

TEST_CASE("SIGTERM lets running work finish, and only then releases the Lease", "[signals]") {
  const Keelson keelson{approver("draining")};
  REQUIRE(keelson.is_ready());
  const HeldApproval held{"in-flight"};

  keelson.process.signal(SIGTERM);
  REQUIRE(keelson.logs("stopping"));
  cluster().apply(certificate_request("too-late"));
  CHECK_FALSE(holder("draining").empty());
  CHECK(keelson.process.running());

  held.release();
  CHECK(keelson.process.wait().code == 0);
  CHECK(is_approved("in-flight"));
  CHECK_FALSE(is_approved("too-late"));
  CHECK(holder("draining").empty());
}

TEST_CASE("work that outlasts the grace period leaves the Lease to expire", "[signals]") {
  const Keelson keelson{approver("overdue", {"--set", "runtime.grace_period=100ms"})};
  REQUIRE(keelson.is_ready());
  const HeldApproval held{"stuck"};
  keelson.process.signal(SIGINT);
  CHECK(keelson.process.wait().code == 1);
  CHECK_FALSE(holder("overdue").empty());
}

TEST_CASE("a second signal ends the wait", "[signals]") {
  const Keelson keelson{approver("impatient", {"--set", "runtime.grace_period=1h"})};
  REQUIRE(keelson.is_ready());
  const HeldApproval held{"abandoned"};
  keelson.process.signal(SIGTERM);
  REQUIRE(keelson.logs("stopping"));
  CHECK(keelson.process.terminate().code == 1);
  CHECK_FALSE(is_approved("abandoned"));
}

TEST_CASE("SIGHUP reloads concurrency and the log level, unless the file is bad", "[signals]") {
  const testkit::TempDir folder;
  const auto configure = [&](std::string_view level, std::string_view concurrency) {
    return folder.write("k.toml", fmt::format("election.enabled = false\nlog.level = '{}'\n"
                                              "[loops.node-certificate-approver]\nconcurrency = {}",
                                              level, concurrency));
  };
  const Keelson keelson{{"--config", configure("error", "2")}};
  REQUIRE(keelson.is_ready());
  REQUIRE(keelson.shows("/controllers/0/concurrency", 2));

  configure("info", "'many'");
  keelson.process.signal(SIGHUP);
  REQUIRE(keelson.logs("k.toml:4: loops.node-certificate-approver.concurrency"));
  CHECK(integer_at(keelson.actors(), "/controllers/0/concurrency") == 2);
  CHECK_FALSE(contains(keelson.process.err(), " info "));

  configure("info", "9");
  keelson.process.signal(SIGHUP);
  REQUIRE(keelson.shows("/controllers/0/concurrency", 9));
  CHECK(keelson.logs("info    reloaded the configuration"));
  CHECK(contains(keelson.get("/metrics").body,
                 "controller_runtime_max_concurrent_reconciles{controller=\"node-certificate-"
                 "approver\"} 9\n"));
  CHECK(keelson.process.terminate().code == 0);
}

}  // namespace keelson::test::run
