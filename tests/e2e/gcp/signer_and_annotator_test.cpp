#include "e2e/gcp/drop_in.hpp"

namespace keelson::test {
namespace {

struct RemoteSigner : DropIn {
  RemoteSigner() {
    const Csr reply{.spec = {.signer_name = "altered"}, .status = {.certificate = {issued}}};
    google.put("/sign", to_text(to_json(reply)));
  }

  std::string file_approved(const std::string& signer = "pki.gke.io/istiod") {
    auto spec = serving_spec("n1", "DNS:n1");
    spec.signer_name = signer;
    spec.expiration_seconds = 700;
    const std::string name = file(spec);
    add_condition(name, "Approved");
    return name;
  }

  /// Each as "Type/Reason: note".
  std::vector<std::string> events_on(const std::string& name) const {
    std::vector<std::string> found;
    for (const Object& event :
         run(admin.list(Kind{"v1", "Event"}, {.fields = "involvedObject.name=" + name}))) {
      found.push_back(fmt::format("{}/{}: {}", string_at(event.json, "/type"),
                                  string_at(event.json, "/reason"),
                                  string_at(event.json, "/message")));
    }
    return found;
  }

  std::string issued = self_signed(new_key());
};

TEST_CASE_METHOD(RemoteSigner,
                 "the signer is not called for pending, denied, failed or foreign requests",
                 "[signer]") {
  file(serving_spec("n1", "DNS:n1"));
  add_condition(file(serving_spec("n1", "DNS:n1")), "Denied");
  add_condition(file_approved(), "Failed");
  file_approved("example.com/x");
  start({"certificate-signer"});
  const std::string name = file_approved();
  CHECK(certificate(name) == issued);
  REQUIRE(process->terminate().code == 0);
  REQUIRE(google.calls("/") == 1);
  const Object sent{json(google.bodies("/sign").at(0))};
  CHECK(sent.kind() == kind_of<Csr>());
  CHECK(must(sent.as<Csr>()).spec == csr(name).spec);
}

TEST_CASE_METHOD(RemoteSigner,
                 "three 500s are ridden out with no event, and only the certificate is kept",
                 "[signer]") {
  google.fail("/sign", 500, 3);
  start({"certificate-signer"});
  const std::string name = file_approved();
  CHECK(certificate(name) == issued);
  REQUIRE(process->terminate().code == 0);
  CHECK(google.calls("/sign") == 4);
  CHECK(csr(name).spec.signer_name == "pki.gke.io/istiod");
  CHECK(events_on(name).empty());
}

TEST_CASE_METHOD(
    RemoteSigner,
    "a refusal or a reply with no certificate is one call a pass, an event and a retry",
    "[signer]") {
  std::string detail;
  SECTION("403") {
    google.fail("/sign", 403, 2);
    detail = "server responded with error: not now";
  }
  SECTION("no certificate") {
    const std::string good = to_text(to_json(Csr{.status = {.certificate = {issued}}}));
    google.on("/sign", [good, calls = 0](const ServerRequest&) mutable {
      return ServerResponse::json(200, ++calls <= 2 ? "{}" : good);
    });
    detail = "the reply holds no PEM certificate";
  }
  start({"certificate-signer"});
  const std::string name = file_approved();
  CHECK(certificate(name) == issued);
  CHECK(google.calls("/sign") == 3);
  CHECK(count(R"(csr_signing_count{kind="unknown",status="sign_error"})") == 2);
  REQUIRE(eventually([&] { return !events_on(name).empty(); }));
  CHECK(events_on(name).front() == "Warning/SigningError: error while calling GKE: " + detail);
  installed->check_least_privilege();
}

TEST_CASE_METHOD(RemoteSigner, "a dry run does not call the signer", "[signer]") {
  const std::string name = file_approved();
  start({"certificate-signer"}, {"--dry-run"});
  REQUIRE(eventually([&] { return contains(process->err(), "/sign"); }));
  REQUIRE(process->terminate().code == 0);
  CHECK(google.calls("/") == 0);
  CHECK(csr(name).status.certificate.value.empty());
}

TEST_CASE_METHOD(
    RemoteSigner,
    "istiod's and the identity service's requests are decided and signed over one watch",
    "[gke-services]") {
  start({"istiod-certificate-approver", "oidc-certificate-approver", "certificate-signer",
         "node-certificate-approver"});
  const std::string istiod =
      file(spec_of("pki.gke.io/istiod", {"key encipherment", "digital signature", "server auth"},
                   request_pem({}, alt_names("DNS:istiod-canary.istio-system.svc")),
                   "system:serviceaccount:istio-system:istiod-canary"));
  auto oidc = spec_of("pki.gke.io/gke-oidc", {"client auth", "server auth"},
                      request_pem({}, alt_names("IP:10.0.0.1,DNS:gke-oidc-envoy.kube-system.svc")),
                      "system:serviceaccount:anthos-identity-service:gke-oidc");
  for (const std::string& name : {istiod, file(oidc)}) {
    CHECK(decision(name) == "Approved/AutoApproved: ");
    CHECK(certificate(name) == issued);
  }
  oidc.usages.emplace_back("digital signature");
  CHECK(decision(file(oidc)) == "Denied/AutoDenied: disallowed usages requested");
  CHECK(json(fetch(port.address(), "/debug/actors")).at("watches").as_array().size() == 1);
}

TEST_CASE_METHOD(DropIn, "each service approver uses every right that it has", "[gke-services]") {
  for (const auto& [loop, signer] :
       {std::pair{"istiod-certificate-approver", "pki.gke.io/istiod"},
        std::pair{"oidc-certificate-approver", "pki.gke.io/gke-oidc"}}) {
    start({loop});
    const auto spec = spec_of(signer, {"client auth"}, request_pem({}), "stranger");
    CHECK(decision(file(spec)).starts_with("Denied"));
    installed->check_least_privilege();
  }
}

struct NodeAnnotator : DropIn {
  static constexpr const char* id_key = "container.googleapis.com/instance_id";
  static constexpr const char* applied_key = "node.gke.io/last-applied-node-labels";

  Node annotated(const std::string& name) const {
    const auto read = [&] { return run(admin.get<Node>({.name = name})); };
    REQUIRE(eventually([&] { return read().metadata.annotations.contains(id_key); }));
    return read();
  }
  void set_status(const std::string& name, const std::string& info) const {
    run(admin.patch<Node>({.name = name},
                          Patch::merge(json(R"({"status": {"nodeInfo": )" + info + "}}")),
                          {.subresource = "status"}));
  }
  /// Waits until a Node made now has been dealt with, and so all earlier changes have been seen.
  void catch_up(const std::string& marker) {
    add_vm(marker);
    add_node(marker);
    annotated(marker);
  }
};

TEST_CASE_METHOD(NodeAnnotator, "a Node gets its VM's id and labels, and keeps those of others",
                 "[annotator]") {
  add_vm("n1", R"(, "metadata": {"items": [{"key": "kube-labels", "value": "b=2"}]})",
         18446744073709551557U);
  add_node("n1", "10.1.0.0/24", {{applied_key, "a=1"}},
           {{"a", "1"}, {"u", "1"}, {"cloud.google.com/gke-nodepool", "old"}});
  start({"node-annotator"});
  const Node node = annotated("n1");
  CHECK(node.metadata.labels == Labels{{"b", "2"}, {"u", "1"}});
  CHECK(node.metadata.annotations ==
        Annotations{{id_key, "18446744073709551557"}, {applied_key, "b=2"}});
  CHECK(node.spec.pod_cidr == "10.1.0.0/24");
  installed->check_least_privilege();
}

TEST_CASE_METHOD(NodeAnnotator,
                 "only a reboot makes the annotator look again, and no change means no write",
                 "[annotator]") {
  add_vm("steady");
  add_node("steady");
  run(admin.create(Node{.metadata = {.name = "foreign"}, .spec = {.provider_id = "aws:///a/b"}}));
  start({"node-annotator"}, {"--set=loops.node-annotator.concurrency=1"});
  annotated("steady");
  set_status("steady", R"({"kernelVersion": "6"})");
  catch_up("first");
  CHECK(google.calls("/instances/") == 2);
  set_status("steady", R"({"bootID": "new"})");
  catch_up("second");
  CHECK(google.calls("/instances/steady") == 2);
  CHECK(std::ranges::count_if(cluster().audit_log(), [&](const testkit::AuditEntry& entry) {
          return entry.user == installed->user() && entry.name == "steady";
        }) == 1);
}

TEST_CASE_METHOD(NodeAnnotator, "the annotator tries again after a conflict", "[annotator]") {
  // The server answers 409 to the annotator's first write, when a webhook says so.
  const testkit::KeyPair pair = cluster().authority().server();
  const auto webhook = must(HttpServer::listen(
      runner.executor(), {.certificate = {.data = pair.certificate}, .key = {.data = pair.key}}));
  std::atomic<int> writes = 0;
  std::atomic<bool> heard = false;
  const auto serving =
      runner.start(webhook.run([&](ServerRequest request) -> Task<Result<ServerResponse>> {
        const Json review = json(request.body);
        heard = true;
        const bool first =
            string_at(review, "/request/userInfo/username").ends_with(":keelson") && ++writes == 1;
        co_return ServerResponse::json(
            200,
            fmt::format(
                R"({{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response":
            {{"uid": "{}", "allowed": {}, "status": {{"code": 409, "reason": "Conflict"}}}}}})",
                string_at(review, "/request/uid"), !first));
      }));
  cluster().apply(fmt::format(R"({{"apiVersion": "admissionregistration.k8s.io/v1",
      "kind": "ValidatingWebhookConfiguration", "metadata": {{"name": "conflict"}},
      "webhooks": [{{"name": "a.b.c", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "failurePolicy": "Ignore", "clientConfig": {{"url": "{}", "caBundle": "{}"}},
        "rules": [{{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes"]}}]}}]}})",
                              webhook.url(), encode_base64(cluster().authority().certificate())));
  add_vm("n1");
  add_node("n1");
  REQUIRE(eventually([&] {
    run(admin.patch<Node>({.name = "n1"}, Patch::labels({{"a", "1"}})));
    return heard.load();
  }));
  start({"node-annotator"});
  CHECK(annotated("n1").metadata.annotation(id_key) == "7");
  CHECK(writes == 2);
  cluster().kubectl({"delete", "validatingwebhookconfiguration", "conflict"});
}

TEST_CASE_METHOD(DropIn, "the drop-in takes the original's lock, and serves its probes and metrics",
                 "[command]") {
  const testkit::ReservedPort second;
  const std::string account =
      install({"node-certificate-approver", "istiod-certificate-approver",
               "oidc-certificate-approver", "certificate-signer", "node-annotator"},
              {"--leader-elect"});
  process.emplace(command({account, "--leader-elect", "--leader-elect-resource-lock", "endpoints",
                           "--logtostderr", fmt::format("--metrics-port={}", second.number())}));
  REQUIRE(eventually([&] {
    return !cluster().get({"lease", "-n", "kube-system", "gcp-controller-manager"}).is_null();
  }));
  CHECK(eventually([&] { return fetch(port.address(), "/healthz") == "ok"; }));
  const std::string metrics = fetch(second.address(), "/metrics");
  CHECK(contains(metrics, R"(controller="node-annotator")"));
  CHECK_FALSE(contains(metrics, R"(controller="node-syncer")"));
  CHECK(fetch(second.address(), "/healthz").empty());
}

TEST_CASE_METHOD(DropIn, "the drop-in is unhealthy while a cache cannot sync", "[command]") {
  // Here anyone may watch certificate requests, but not Nodes.
  process.emplace(command({"--controllers=node-annotator",
                           "--kubeconfig=" + cluster().kubeconfig_for("powerless").string()}));
  REQUIRE(eventually([&] { return contains(fetch(port.address(), "/metrics"), R"(code="403")"); }));
  CHECK(fetch(port.address(), "/healthz").empty());
  CHECK(contains(process->terminate().err, "is forbidden"));
}

TEST_CASE_METHOD(DropIn, "a loop that needs no cloud starts without one", "[command]") {
  process.emplace(command({"--controllers=oidc-certificate-approver"}));
  REQUIRE(eventually([&] { return fetch(port.address(), "/healthz") == "ok"; }));
  CHECK(google.calls("/") == 0);
}

TEST_CASE_METHOD(DropIn, "a cluster that the metadata does not name stops the drop-in with exit 2",
                 "[command]") {
  google.fail(std::string{MockGoogle::metadata} + "attributes/cluster-name", 404);
  const auto exit = testkit::run_command(command({}));
  INFO(exit);
  CHECK(exit.code == 2);
  CHECK(contains(exit.err, "cluster-name is not set"));
}

}  // namespace
}  // namespace keelson::test
