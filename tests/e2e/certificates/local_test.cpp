#include <keelson/testkit/port.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "e2e/installed.hpp"
#include "identity_support/api.hpp"
#include "identity_support/request_parts.hpp"

namespace keelson::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* bootstrapper = "system:bootstrap:abcdef";

/// `keelson run`, as its ServiceAccount, with the approver and a signer whose CA starts as the
/// cluster's.
struct LocalLoops : Api {
  using Words = std::vector<std::string>;

  Words configuration(const Words& approver_keys = {}, const Words& signer_keys = {}) const {
    Words args{"--controllers=node-certificate-approver,certificate-signer",
               "--set=election.enabled=false", "--set=http.listen=" + port.address(),
               "--set=loops.certificate-signer.ca_cert=" + ca_file.string(),
               "--set=loops.certificate-signer.ca_key=" + key_file.string()};
    for (const auto& key : approver_keys)
      args.push_back("--set=loops.node-certificate-approver." + key);
    for (const auto& key : signer_keys) args.push_back("--set=loops.certificate-signer." + key);
    return args;
  }

  void start(const Words& approver_keys = {}, const Words& signer_keys = {}) {
    Words args = configuration(approver_keys, signer_keys);
    installed.emplace(args);
    args.insert(args.begin(), {"run", "--kubeconfig", installed->kubeconfig()});
    run(admin.remove_all(kind_of<Csr>(), {}));
    process.emplace(keelson_command(args));
  }

  double count(const std::string& series) const {
    return sample(fetch(port.address(), "/metrics"), series);
  }

  std::string join(const std::string& node, const pki::KeyHandle& key = new_key()) {
    return file(client_spec(request_pem(node_subject(node), {}, key), bootstrapper));
  }

  testkit::TempDir dir;
  testkit::ReservedPort port;
  std::filesystem::path ca_file = dir.write("ca.crt", cluster().authority().certificate());
  std::filesystem::path key_file = dir.write("ca.key", cluster().authority().key());
  Certificate authority{cluster().authority().certificate()};
  std::optional<Installed> installed;
  std::optional<testkit::Process> process;
};

TEST_CASE_METHOD(LocalLoops,
                 "2,000 bootstrap requests are approved and signed, in three calls each",
                 "[certificates]") {
  constexpr int total = 2000;
  const auto key = new_key();
  start();
  const std::string first = join("joiner-0", key);
  const std::size_t earlier_calls = [&] {
    certificate(first);
    return cluster().audit_log().size();
  }();
  for (int node = 1; node < total; ++node) join(fmt::format("joiner-{}", node), key);
  REQUIRE(eventually(
      [&] {
        return count(R"(keelson_csr_signings_total{kind="unknown",status="signed"})") == total;
      },
      10min));

  const auto all = run(admin.list<Csr>());
  REQUIRE(all.size() == total);
  const auto sound = std::ranges::count_if(all, [&](const Csr& request) {
    const Certificate issued{request.status.certificate.value};
    return request.status.conditions.at(0).reason == "AutoApproved" && issued.verifies(authority) &&
           issued.subject() == "/O=system:nodes/CN=" + parsed(request.spec).subject.common_name;
  });
  CHECK(sound == total);

  const auto log = cluster().audit_log();
  const auto calls = std::count_if(log.begin() + static_cast<long>(earlier_calls), log.end(),
                                   [](const testkit::AuditEntry& entry) {
                                     return entry.verb != "list" && entry.user != bootstrapper;
                                   });
  CHECK(calls >= 3L * (total - 1));
  CHECK(calls <= 3L * total + 20);

  ClusterConfig as_node = cluster().config();
  as_node.client_certificate = {.data = certificate(first)};
  as_node.client_key = {.data = private_pem(key)};
  const Object who = run(must(Client::create(runner.executor(), as_node))
                             .create(Object{json(R"({"apiVersion": "authentication.k8s.io/v1",
                                                     "kind": "SelfSubjectReview"})")}));
  CHECK(string_at(who.json, "/status/userInfo/username") == "system:node:joiner-0");
  CHECK(string_at(who.json, "/status/userInfo/groups/0") == "system:nodes");
  CHECK(process->terminate().code == 0);
  installed->check_least_privilege();
}

TEST_CASE_METHOD(LocalLoops,
                 "a requester without the role stays pending and unsigned until it is bound",
                 "[certificates]") {
  start({"backoff_max=1s"});
  const std::string name = file(client_spec(request_pem(node_subject("n1")), "stranger"));
  const std::string impostor = file(client_spec(request_pem(node_subject("n1")), "system:node:n2"));
  REQUIRE(eventually([&] {
    return count(
               R"(keelson_csr_approvals_total{kind="kubelet_client",status="sar_reject_at_startup"})") >=
           6;
  }));
  CHECK(untouched(name));

  bind(node_client_role, "User", "stranger");
  CHECK(Certificate{certificate(name)}.verifies(authority));
  CHECK(decision(name) ==
        "Approved/AutoApproved: Auto approving kubelet client certificate after "
        "SubjectAccessReview.");
  CHECK(untouched(impostor));
  CHECK(contains(decision(file(client_spec(request_pem(node_subject("n2")), "system:node:n2"))),
                 "Auto approving self kubelet client certificate"));
}

TEST_CASE_METHOD(LocalLoops,
                 "only approved requests of its own signers are signed, and never as a CA",
                 "[certificates]") {
  start({}, {"lifetime=240h"});
  const std::string pending = file(serving_spec("n1", "IP:10.0.0.1"));
  const std::string denied = file(serving_spec("n1", "IP:10.0.0.1"));
  add_condition(denied, "Denied");
  auto foreign_spec = serving_spec("n1", "IP:10.0.0.1");
  foreign_spec.signer_name = "pki.gke.io/gke-oidc";
  const std::string foreign = file(foreign_spec);
  add_condition(foreign, "Approved");

  const std::string nameless = file(serving_spec("n1", ""));
  add_condition(nameless, "Approved");
  CHECK(decision(nameless, 2) ==
        "Failed/SignerValidationFailure: a DNS or IP alternative name is required");

  for (const char* type : {"RSA", "P-384", "ED25519"}) {
    const Pairs subject{{"O", "system:nodes"}, {"CN", "admin"}, {"CN", "system:node:n1"}};
    const Pairs extras{{"basicConstraints", "critical,CA:TRUE"}, {"1.2.3.4", "ASN1:UTF8:mine"}};
    const Certificate issued{
        certificate(file(client_spec(request_pem(subject, extras, new_key(type)), bootstrapper)))};
    CHECK(issued.verifies(authority));
    CHECK(issued.subject() == "/O=system:nodes/CN=system:node:n1");
    CHECK(contains(issued.text(), "CA:FALSE"));
    CHECK_FALSE(contains(issued.text(), "1.2.3.4"));
    CHECK(issued.span() == 240h);
  }
  CHECK(untouched(pending));
  for (const auto& name : {denied, foreign, nameless})
    CHECK(csr(name).status.certificate.value.empty());
}

TEST_CASE_METHOD(LocalLoops,
                 "a request that names one node to Go and another to OpenSSL gets nothing",
                 "[certificates]") {
  start();
  const auto refused_by = [&](const std::string& counter) {
    return eventually(
        [&] { return count(counter + R"({kind="unknown",status="parse_error"})") > 0; });
  };
  const std::string name = file(client_spec(two_faced_request(), bootstrapper));
  CHECK(refused_by("keelson_csr_approvals_total"));
  CHECK(untouched(name));
  add_condition(name, "Approved");
  CHECK(refused_by("keelson_csr_signings_total"));
  CHECK(csr(name).status.certificate.value.empty());
}

TEST_CASE_METHOD(LocalLoops,
                 "serving requests are approved inside the configured ranges and pattern",
                 "[certificates]") {
  start({"serving_ip_ranges=10.0.0.0/8,127.0.0.0/8", R"(serving_name_pattern=n\d+\.example\.com)",
         "serving_resolve_names=false", "serving_reserved=10.9.9.9"});
  const Certificate issued{certificate(file(serving_spec("n1", "DNS:n1.example.com,IP:10.0.0.1")))};
  CHECK(issued.verifies(authority, X509_PURPOSE_SSL_SERVER));
  CHECK(contains(issued.text(), "DNS:n1.example.com, IP Address:10.0.0.1"));

  const auto verdict = [&](const std::string& names) {
    return decision(file(serving_spec("n1", names)));
  };
  CHECK(verdict("DNS:n10.example.com") ==
        "Denied/AutoDenied: n10.example.com is not a name of node n1");
  CHECK(verdict("DNS:N1.EXAMPLE.com.").starts_with("Approved"));
  CHECK(verdict("DNS:N10.example.com.").starts_with("Denied"));
  CHECK(verdict("IP:192.0.2.1") == "Denied/AutoDenied: 192.0.2.1 is outside the allowed ranges");

  cluster().apply(R"({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice",
      "metadata": {"name": "kubernetes", "namespace": "default"}, "addressType": "IPv4",
      "endpoints": [{"addresses": ["10.8.8.8"]}]})");
  const std::string service{string_at(cluster().get({"service", "kubernetes"}), "/spec/clusterIP")};
  for (const std::string& own :
       std::vector<std::string>{service, "10.8.8.8", "10.9.9.9", "127.0.0.1"}) {
    CHECK(verdict("IP:" + own) == "Denied/AutoDenied: " + own + " is reserved for the API server");
  }
  certificate(join("n2"));
  installed->check_least_privilege();
}

TEST_CASE_METHOD(LocalLoops, "a request that stays pending says why, and its age is a series",
                 "[certificates]") {
  start();
  const std::string age =
      R"(keelson_csr_oldest_undecided_seconds{signer="kubernetes.io/kubelet-serving"})";
  const std::string unsigned_age =
      R"(keelson_csr_oldest_unsigned_seconds{signer="kubernetes.io/kube-apiserver-client-kubelet"})";
  const std::string serving = file(serving_spec("n1", "IP:10.0.0.1"));
  const std::string unreadable = file(client_spec(two_faced_request(), bootstrapper));
  const std::map<std::string, std::string> explanations{
      {serving, "Normal LeftPending keelson judges serving requests only once serving_ip_ranges"},
      {unreadable, "Warning ApprovalError "},
      {file(client_spec(request_pem(node_subject("n1"), {{"subjectAltName", "DNS:n1"}}),
                        bootstrapper)),
       "Normal LeftPending this is no kubelet's client request: DNS and IP alternative names"},
      {file(client_spec(request_pem(node_subject("n1")), "outsider")),
       "Warning RequesterNotAllowed outsider may not create "
       "certificatesigningrequests/nodeclient"}};
  for (const auto& explained : explanations) {
    CAPTURE(explained.second);
    CHECK(eventually([&] {
      return cluster()
          .kubectl({"get", "events", "--field-selector=involvedObject.name=" + explained.first,
                    "-o", "jsonpath={range .items[*]}{.type} {.reason} {.message}{end}"})
          .starts_with(explained.second);
    }));
  }

  CHECK(count(age) > 0);
  CHECK(count(age) < 3600);
  CHECK(count(unsigned_age) == 0);
  add_condition(serving, "Denied");
  add_condition(unreadable, "Approved");
  CHECK(eventually([&] { return count(age) == 0 && count(unsigned_age) > 0; }));
  run(admin.remove<Csr>({.name = unreadable}));
  CHECK(eventually([&] { return count(unsigned_age) == 0; }));
}

TEST_CASE_METHOD(LocalLoops, "the CA's expiry is a series, which follows its files",
                 "[certificates]") {
  start();
  const auto shows_expiry = [&] {
    const auto read = testkit::run_command(
        {.args = {"sh", "-c",
                  R"sh(date +%s -d "$(openssl x509 -noout -enddate -in "$0" | cut -d= -f2)")sh",
                  ca_file}});
    return count(
               R"(keelson_ca_expiry_timestamp_seconds{signer="kubernetes.io/kubelet-serving"})") ==
           std::stod(read.out);
  };
  CHECK(eventually(shows_expiry));
  dir.write("ca.crt", self_signed(rsa_key()));
  CHECK_FALSE(shows_expiry());
  dir.write("ca.key", private_pem(rsa_key()));
  CHECK(shows_expiry());
}

TEST_CASE_METHOD(LocalLoops, "the CA follows its files, and outlasts a half-finished rotation",
                 "[certificates]") {
  start();
  CHECK(Certificate{certificate(join("before"))}.verifies(authority));
  const std::string next = self_signed(rsa_key());
  dir.write("ca.crt", next);
  CHECK(Certificate{certificate(join("during"))}.verifies(authority));
  dir.write("ca.key", private_pem(rsa_key()));
  CHECK(Certificate{certificate(join("after"))}.verifies(Certificate{next}));
  const auto log = process->terminate().err;
  CHECK(contains(log, "keeping the previous CA"));
  CHECK_FALSE(contains(log, "PRIVATE KEY"));
}

TEST_CASE_METHOD(LocalLoops, "a bad CA or rule is one line and exit 2", "[certificates]") {
  std::string expected;
  Words args = configuration();
  SECTION("another key") {
    dir.write("ca.key", private_pem(new_key()));
    expected = "ca.crt: the certificate does not belong to the key in";
  }
  SECTION("no file") {
    std::filesystem::remove(key_file);
    expected = "ca.key: No such file";
  }
  SECTION("a signer whose requests may name any user") {
    expected = R"(a local CA cannot sign for "pki.gke.io/gke-oidc")";
    args = configuration({}, {"signers=pki.gke.io/gke-oidc"});
  }
  SECTION("ranges without a pattern") {
    expected = "need both serving_ip_ranges and serving_name_pattern";
    args = configuration({"serving_ip_ranges=10.0.0.0/8"});
  }
  args.insert(args.begin(), "run");
  const auto exit = testkit::run_command(keelson_command(args));
  INFO(exit);
  CHECK(exit.code == 2);
  CHECK(contains(exit.err, expected));
  CHECK(std::ranges::count(exit.err, '\n') == 1);
}

}  // namespace
}  // namespace keelson::test
