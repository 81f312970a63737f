#pragma once
#include <keelson/kinds/core.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "e2e/installed.hpp"
#include "identity_support/api.hpp"
#include "identity_support/mock_google.hpp"

namespace keelson::test {

using namespace std::chrono_literals;

/// `keelson gcp-controller-manager` between the real API server and a mock of Google's side, with
/// only the rights that `keelson manifests` prints for its loops.
struct DropIn : Api {
  DropIn() {
    run(admin.remove_all(kind_of<Csr>(), {}));
    run(admin.remove_all(kind_of<Node>(), {}));
  }
  DropIn(const DropIn&) = delete;
  DropIn& operator=(const DropIn&) = delete;
  ~DropIn() {
    if (!process || !process->running()) return;
    const auto exit = process->terminate();
    INFO(exit);
    CHECK(exit.code == 0);
    CHECK_FALSE(contains(exit.err, "vm-token"));
    CHECK_FALSE(contains(exit.err, "project-token"));
    CHECK_FALSE(contains(exit.err, "is forbidden"));
  }

  /// Later flags override earlier ones.
  testkit::Command command(const std::vector<std::string>& flags) const {
    const auto conf = dir.write(
        "gce.conf",
        fmt::format("[global]\nproject-id = p\ntoken-url = {}/exchange\ntoken-body = {}\n",
                    google.url(), to_text(Json(MockGoogle::token_body))));
    const auto signer = dir.write("signer.config", fmt::format(R"({{"current-context": "s",
        "clusters": [{{"name": "s", "cluster": {{"server": "{}/sign"}}}}],
        "contexts": [{{"name": "s", "context": {{"cluster": "s"}}}}]}})",
                                                               google.url()));
    std::vector<std::string> args{
        "gcp-controller-manager",
        "--bind-address=127.0.0.1",
        fmt::format("--port={}", port.number()),
        "--kubeconfig=" + cluster().kubeconfig().string(),
        "--leader-elect=false",
        "-v=2",
        "--gce-config=" + conf.string(),
        "--gce-api-endpoint-override=" + google.url() + "/compute/v1/projects/",
        "--cluster-signing-gke-kubeconfig=" + signer.string(),
        "--hms-authorize-sa-mapping-url=" + google.url() + "/authorize",
        "--hms-sync-node-url=" + google.url() + "/sync"};
    args.insert(args.end(), flags.begin(), flags.end());
    testkit::Command made = keelson_command(args);
    made.env["GCE_METADATA_HOST"] = google.host();
    return made;
  }

  /// Installs the loops with the settings that the drop-in's flags stand for, and gives the flag
  /// that runs it as their ServiceAccount.
  std::string install(const std::vector<std::string>& loops,
                      const std::vector<std::string>& flags) {
    const auto on = [&](const char* flag) { return std::ranges::count(flags, flag) > 0; };
    const std::string approver = "--set=loops.node-certificate-approver.";
    installed.emplace(std::vector<std::string>{
        fmt::format("--controllers={}", fmt::join(loops, ",")),
        fmt::format("--set=election.enabled={}", on("--leader-elect")),
        "--set=election.namespace=kube-system", "--set=election.name=gcp-controller-manager",
        approver + "policy=gce", approver + "gce_config=gce.conf",
        fmt::format("{}clear_stale_pods={}", approver, on("--clearStalePodsOnNodeRegistration")),
        "--set=loops.certificate-signer.remote_kubeconfig=signer.config",
        "--set=loops.service-account-verifier.hms_url=" + google.url(),
        "--set=loops.node-syncer.hms_url=" + google.url()});
    return "--kubeconfig=" + installed->kubeconfig();
  }

  void start(const std::vector<std::string>& loops, std::vector<std::string> flags = {}) {
    if (process) REQUIRE(process->terminate().code == 0);
    flags.push_back(install(loops, flags));
    for (const std::string& loop : loops) {
      flags.push_back("--controllers=" + loop);
      flags.push_back("--set=loops." + loop + ".backoff_max=500ms");
    }
    process.emplace(command(flags));
    REQUIRE(eventually(
        [&] { return !process->running() || !fetch(port.address(), "/readyz").empty(); }));
    INFO(process->err());
    REQUIRE(process->running());
  }

  double count(const std::string& series) const {
    return sample(fetch(port.address(), "/metrics"), series);
  }

  /// Waits until the path has been asked for `more` times from now.
  bool asked_again(const std::string& part, std::size_t more = 2) const {
    const std::size_t before = google.calls(part);
    return eventually([&] { return google.calls(part) >= before + more; });
  }

  /// `members` are more of the VM's JSON, each after a comma.
  void add_vm(const std::string& name, const std::string& members = "", std::uint64_t id = 7,
              const std::string& zone = "europe-west1-b") {
    google.put(MockGoogle::vm_path(zone, name),
               fmt::format(R"({{"id": "{}", "name": "{}" {}}})", id, name, members));
  }

  void add_node(const std::string& name, const std::string& pod_range = "",
                const Annotations& annotations = {}, const Labels& labels = {}) const {
    run(admin.create(
        Node{.metadata = {.name = name, .labels = labels, .annotations = annotations},
             .spec = {.provider_id = "gce://p/europe-west1-b/" + name, .pod_cidr = pod_range}}));
  }

  void add_pod(const Key& pod, const std::string& node, const std::string& account = "") const {
    run(admin.create(Object{json(fmt::format(
        R"({{"apiVersion": "v1", "kind": "Pod", "metadata": {{"namespace": "{}", "name": "{}"}},
             "spec": {{"nodeName": "{}", "serviceAccountName": "{}",
                       "containers": [{{"name": "c", "image": "none"}}]}}}})",
        pod.ns, pod.name, node, account))}));
  }

  template <class T>
  bool exists(const Key& key) const {
    return !runner.run(admin.get<T>(key)).is(Errc::not_found);
  }

  MockGoogle google;
  testkit::TempDir dir;
  testkit::ReservedPort port;
  std::optional<Installed> installed;
  std::optional<testkit::Process> process;
};

}  // namespace keelson::test
