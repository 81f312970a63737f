#include "e2e/gcp/drop_in.hpp"
#include "identity_support/attestation.hpp"

namespace keelson::test {
namespace {

constexpr const char* legacy_approval =
    "Approved/AutoApproved: Auto approving kubelet client certificate after SubjectAccessReview.";
constexpr const char* attested_approval =
    "Approved/AutoApproved: Auto approving kubelet client certificate with TPM attestation after "
    "SubjectAccessReview.";
constexpr const char* ignored_series = R"(csr_approval_count{kind="unknown",status="ignore"})";
constexpr const char* zonal_group =
    "/compute/v1/projects/p/zones/europe-west1-b/instanceGroupManagers/g1/listManagedInstances";
constexpr const char* regional_group =
    "/compute/v1/projects/p/regions/europe-west1/instanceGroupManagers/g2/listManagedInstances";

struct NodeApprover : DropIn {
  NodeApprover() {
    bind(node_client_role, "User", "kubelet");
    bind(node_client_role, "User", "kubelet-bootstrap");
    google.put(MockGoogle::cluster_path, R"({"nodePools": [
        {"instanceGroupUrls": ["x/projects/p/zones/europe-west1-b/instanceGroupManagers/g1",
                               "x/projects/p/zones/europe-west1-c/instanceGroupManagers/far"]},
        {"instanceGroupUrls": ["x/projects/p/regions/europe-west1/instanceGroupManagers/g2"]}]})");
    google.pages(zonal_group, "managedInstances", {R"({"id": "1"}, {})"});
    google.pages(regional_group, "managedInstances",
                 {R"({"id": "2"})", R"({"id": "7"}, {"id": "18446744073709551557"})"});
  }

  void start(const std::vector<std::string>& flags = {}) {
    DropIn::start({"node-certificate-approver"}, flags);
  }
  static std::string key_path(const std::string& vm) {
    return "/compute/beta/projects/p/zones/europe-west1-b/instances/" + vm +
           "/getShieldedVmIdentity";
  }
  void add_shielded_vm(const std::string& name, std::uint64_t id = 7,
                       const std::string& key = public_pem(rsa_key())) {
    add_vm(name, "", id);
    google.put(key_path(name), to_text(JsonObject{{"signingKey", JsonObject{{"ekPub", key}}}}));
  }
  std::string file_legacy(const std::string& node) {
    return file(client_spec(request_pem(node_subject(node)), "kubelet"));
  }
};

TEST_CASE_METHOD(
    NodeApprover,
    "the legacy kubelet is approved with or without key encipherment, unless it is turned off",
    "[node-approver]") {
  start();
  CHECK(decision(file_legacy("n1")) == legacy_approval);
  auto with_rsa_usage = client_spec(request_pem(node_subject("n1")), "kubelet");
  with_rsa_usage.usages.emplace_back("key encipherment");
  CHECK(decision(file(with_rsa_usage)) == legacy_approval);
  CHECK(count(R"(csr_approval_count{kind="kubelet_client_legacy",status="approve"})") == 2);

  start({"--csr-allow-legacy-kubelet=false"});
  const std::string name = file_legacy("n1");
  REQUIRE(eventually([&] { return count(ignored_series) == 1; }));
  CHECK(untouched(name));
}

TEST_CASE_METHOD(NodeApprover, "a refused review leaves a request pending until the role is bound",
                 "[node-approver]") {
  cluster().kubectl({"delete", "clusterrolebinding", std::string{node_client_role} + "-kubelet"});
  start();
  const std::string name = file_legacy("n1");
  REQUIRE(eventually([&] {
    return count(
               R"(csr_approval_count{kind="kubelet_client_legacy",status="sar_reject_at_startup"})") >=
           2;
  }));
  CHECK(untouched(name));
  bind(node_client_role, "User", "kubelet");
  CHECK(decision(name) == legacy_approval);
}

TEST_CASE_METHOD(
    NodeApprover,
    "a serving request is held against its VM, in whichever zone of the region that is",
    "[node-approver]") {
  add_vm(
      "n1",
      R"(, "networkInterfaces": [{"networkIP": "10.0.0.1", "accessConfigs": [{"natIP": "192.0.2.1"}]}])",
      7, "europe-west1-c");
  start();
  // Nodes have the selfnodeclient role and no other.
  CHECK(decision(file(serving_spec("n1",
                                   "IP:10.0.0.1,IP:192.0.2.1,DNS:n1,DNS:n1.c.p.internal,"
                                   "DNS:n1.europe-west1-c.c.p.internal"))) ==
        "Approved/AutoApproved: Auto approving kubelet server certificate after "
        "SubjectAccessReview.");
  CHECK(google.calls("europe-west1-b/instances/n1") == 1);

  const auto denial = [&](const std::string& node, const std::string& names) {
    const std::string text = decision(file(serving_spec(node, names)));
    return text.starts_with("Denied/AutoDenied: ") ? text.substr(19) : text;
  };
  CHECK(denial("n1", "DNS:n1") == "an IP alternative name is required");
  CHECK(denial("n1", "IP:10.0.0.2") == "10.0.0.2 is not an address of VM n1");
  CHECK(denial("n1", "IP:10.0.0.1,DNS:n2") == "n2 is not a name of VM n1");
  CHECK(denial("n2", "IP:10.0.0.1") == "none of the cluster's zones has a VM named n2");
  CHECK(denial("n1?x", "IP:10.0.0.1") == "none of the cluster's zones has a VM named n1?x");
  CHECK(google.calls("europe-west10-a") == 0);
  CHECK(google.calls("/exchange") == 1);
}

TEST_CASE_METHOD(NodeApprover, "trouble in the cloud never denies, and holds up no other request",
                 "[node-approver]") {
  const std::string vm = MockGoogle::vm_path("europe-west1-b", "n1");
  std::string troubled = vm;
  SECTION("Compute answers 500") { google.fail(vm, 500); }
  SECTION("Compute answers nonsense") { google.put(vm, R"({"id": [)"); }
  SECTION("the token server answers 404") {
    troubled = MockGoogle::token_path;
    google.fail(troubled, 404);
  }
  start();
  const std::string name = file(serving_spec("n1", "IP:10.0.0.1"));
  REQUIRE(asked_again(troubled));
  CHECK(decision(file_legacy("n2")) == legacy_approval);
  CHECK(untouched(name));
  add_vm("n1", R"(, "networkInterfaces": [{"networkIP": "10.0.0.1"}])");
  google.mend(troubled);
  CHECK(decision(name).starts_with("Approved"));
}

TEST_CASE_METHOD(
    NodeApprover,
    "an attested VM on a later page of a later group is approved, though an earlier group fails",
    "[node-approver]") {
  add_shielded_vm("n1");
  google.fail(zonal_group, 500);
  start();
  CHECK(decision(file(Attested{"n1"}.spec())) == attested_approval);
  CHECK(google.calls(zonal_group) == 1);
  CHECK(google.calls(regional_group) == 2);
  CHECK(google.calls("/far/") == 0);
  CHECK(count(R"(outbound_rpc_count{kind="compute.InstancesService.Get",status="ok"})") == 1);
}

TEST_CASE_METHOD(
    NodeApprover,
    "a key with a short coordinate and a VM id above 2^63 are approved, and the next id is not",
    "[node-approver]") {
  constexpr std::uint64_t id = 18446744073709551557U;
  add_shielded_vm("n1", id);
  start();
  CHECK(decision(file(Attested{"n1", id, key_with_scalar("017b")}.spec())) == attested_approval);
  CHECK(decision(file(Attested{"n1", id + 1}.spec())).ends_with("is not the one that was claimed"));
}

TEST_CASE_METHOD(NodeApprover,
                 "signed attestations of the wrong shape are denied, and the process lives",
                 "[node-approver]") {
  add_shielded_vm("n1");
  start();
  Attested attested{"n1"};
  const std::string whole = attested.data;
  std::vector<std::string> shapes{"\xfe" + whole.substr(1),
                                  from_hex("ff5443478018") + whole.substr(6)};
  for (std::size_t size = 0; size < whole.size(); ++size) shapes.push_back(whole.substr(0, size));
  std::vector<std::string> names;
  for (const std::string& shape : shapes) {
    attested.attest(shape);
    names.push_back(file(attested.spec()));
  }
  for (const std::string& name : names)
    CHECK(decision(name).starts_with("Denied/AutoDenied: the attestation "));
  attested.attest(whole);
  CHECK(decision(file(attested.spec())) == attested_approval);
}

TEST_CASE_METHOD(NodeApprover, "an unreadable or foreign VM identity is denied with no cloud call",
                 "[node-approver]") {
  add_shielded_vm("n1");
  start();
  Attested attested{"n1"};
  for (const char* identity : {"not JSON", R"({"name": "n2", "project_name": "p"})",
                               R"({"name": "n1", "project_name": "other"})"}) {
    attested.identity = identity;
    CHECK(decision(file(attested.spec())).starts_with("Denied/AutoDenied: the VM identity "));
  }
  CHECK(google.calls("/instances/") == 0);
}

TEST_CASE_METHOD(NodeApprover,
                 "a missing attestation key denies, and an unavailable one is asked for again",
                 "[node-approver]") {
  add_shielded_vm("n2");
  google.fail(key_path("n2"), 503);
  start();
  CHECK(decision(file(Attested{"n1"}.spec())) ==
        "Denied/AutoDenied: Compute has no attestation key for the VM");
  const std::string name = file(Attested{"n2"}.spec());
  REQUIRE(asked_again(key_path("n2")));
  CHECK(untouched(name));
  google.mend(key_path("n2"));
  CHECK(decision(name) == attested_approval);
}

TEST_CASE_METHOD(
    NodeApprover,
    "a VM in no group is denied only once every group has answered, and only if that is checked",
    "[node-approver]") {
  add_shielded_vm("n1", 99);
  start();
  CHECK(decision(file(Attested{"n1", 99}.spec()))
            .ends_with("in none of the cluster's instance groups"));
  google.fail(zonal_group, 404);
  const std::string name = file(Attested{"n1", 99}.spec());
  REQUIRE(asked_again(zonal_group));
  CHECK(untouched(name));
  SECTION("with the check off") { start({"--csr-validate-cluster-membership=false"}); }
  SECTION("with a referrer in the cluster") {
    google.pages(MockGoogle::vm_path("europe-west1-b", "n1") + "/referrers", "items",
                 {R"({"referrer": "x/projects/p/zones/europe-west1-b/instanceGroups/g1"})"});
    start({"--csr-use-gce-instance-list-referrers"});
  }
  CHECK(decision(name) == attested_approval);
}

TEST_CASE_METHOD(NodeApprover, "an attestation made by swtpm is accepted",
                 "[node-approver][swtpm]") {
  // The tools pad a short coordinate where a node does not, so this key has none.
  const auto key = key_with_scalar("0001");
  dir.write("key.pem", private_pem(key));
  const std::string socket = (dir / "tpm").string();
  const testkit::Process tpm{
      {.args = {"swtpm", "socket", "--tpm2", "--tpmstate", "dir=" + dir.path().string(), "--server",
                "type=unixio,path=" + socket, "--ctrl", "type=unixio,path=" + socket + ".ctrl",
                "--flags", "not-need-init,startup-clear"}}};
  REQUIRE(eventually([&] {
    return std::filesystem::exists(socket + ".ctrl") && std::filesystem::exists(socket);
  }));
  const auto made = testkit::run_command({.args = {"bash", "-ec", R"(
      tpm2_createprimary -C e -G rsa2048:rsassa-sha256:null -c signer.ctx \
        -a 'fixedtpm|fixedparent|sensitivedataorigin|userwithauth|restricted|sign'
      tpm2_flushcontext -t
      tpm2_readpublic -c signer.ctx -f pem -o signer.pem
      tpm2_flushcontext -t
      tpm2_loadexternal -C n -G ecc256:ecdsa-sha256:null -a 'sign|userwithauth' -r key.pem -c key.ctx
      tpm2_flushcontext -t
      tpm2_certify -c key.ctx -C signer.ctx -g sha256 -o data -s signature -f plain
      base64 data >data.txt; base64 signature >signature.txt)"},
                                          .env = {{"TPM2TOOLS_TCTI", "swtpm:path=" + socket}},
                                          .directory = dir.path()});
  INFO(made);
  REQUIRE(made.code == 0);

  Attested attested{"n1", 7, key};
  attested.data = must(decode_base64(must(read_text_file(dir / "data.txt"))));
  attested.signature = must(decode_base64(must(read_text_file(dir / "signature.txt"))));
  add_shielded_vm("n1", 7, must(read_text_file(dir / "signer.pem")));
  start();
  CHECK(decision(file(attested.spec())) == attested_approval);
}

TEST_CASE_METHOD(
    NodeApprover,
    "the Node of a VM that is gone or has other ranges is deleted before approval, and no other",
    "[node-approver]") {
  const std::string aliased =
      R"(, "networkInterfaces": [{"aliasIpRanges": [{"ipCidrRange": "10.1.0.0/24"}]}])";
  for (const char* name : {"moved", "matching", "annotated"}) add_vm(name, aliased);
  add_vm("routed");
  for (const char* name : {"gone", "moved", "routed"}) add_node(name, "10.2.0.0/24");
  add_node("matching", "10.1.0.0/24");
  add_node("rangeless");
  add_node("annotated", "10.2.0.0/24", {{"container.googleapis.com/instance_id", "7"}});
  start();
  for (const std::string name : {"gone", "moved", "matching", "routed", "rangeless", "annotated"}) {
    INFO(name);
    CHECK(decision(file_legacy(name)) == legacy_approval);
    CHECK(exists<Node>({.name = name}) == (name != "gone" && name != "moved"));
  }
  installed->check_least_privilege();
}

TEST_CASE_METHOD(NodeApprover, "a Node that is made again while its VM is looked up is not deleted",
                 "[node-approver]") {
  add_node("n1", "10.2.0.0/24");
  google.on(MockGoogle::vm_path("europe-west1-b", "n1"), [this](const ServerRequest&) {
    run(admin.remove<Node>({.name = "n1"}));
    add_node("n1");
    return MockGoogle::failure(404);
  });
  start();
  CHECK(decision(file_legacy("n1")) == legacy_approval);
  CHECK(exists<Node>({.name = "n1"}));
  CHECK(count(R"(outbound_rpc_count{kind="k8s.Nodes.delete",status="error"})") == 1);
}

TEST_CASE_METHOD(NodeApprover,
                 "a replaced VM's Pods are marked failed and deleted, when that is asked for",
                 "[node-approver]") {
  add_vm("replaced", "", 8);
  add_node("replaced", "", {{"container.googleapis.com/instance_id", "7"}});
  add_pod({"default", "old"}, "replaced");
  add_pod({"default", "elsewhere"}, "other");
  add_pod({"default", "unscheduled"}, "");
  run(admin.patch<Pod>({"default", "old"},
                       Patch::merge(json(R"({"metadata": {"finalizers": ["a.b/keep"]}})"))));
  start({"--clearStalePodsOnNodeRegistration"});
  for (const char* node : {"replaced", "", "other,metadata.name!=x"}) {
    CHECK(decision(file_legacy(node)) == legacy_approval);
  }
  CHECK_FALSE(exists<Node>({.name = "replaced"}));
  const Pod old = run(admin.get<Pod>({"default", "old"}));
  CHECK(old.metadata.deletion_timestamp.has_value());
  CHECK(old.status.phase == "Failed");
  CHECK(old.status.conditions.at(0).reason == "DeletionByGCPControllerManager");
  CHECK(exists<Pod>({"default", "elsewhere"}));
  CHECK(exists<Pod>({"default", "unscheduled"}));
  installed->check_least_privilege();
}

}  // namespace
}  // namespace keelson::test
