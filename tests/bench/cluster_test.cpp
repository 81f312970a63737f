#include "support/cluster.hpp"

#include <keelson/kinds/certificates.hpp>

#include <csignal>

#include "bench/cluster/csr_load.hpp"
#include "bench/cluster/programs.hpp"
#include "bench/cluster/requests.hpp"
#include "program.hpp"

namespace keelson::test {
namespace {

std::string left_behind() {
  return cluster().kubectl({"get", "csr,serviceaccounts,clusterroles,clusterrolebindings", "-A",
                            "-l", "keelson-bench/run", "-o", "name"});
}

std::size_t requests_filed() {
  return static_cast<std::size_t>(
      std::ranges::count_if(cluster().audit_log(), [](const auto& call) {
        return call.verb == "create" && call.resource == "certificatesigningrequests";
      }));
}

std::vector<std::string> on_cluster(std::vector<std::string> args) {
  args.insert(args.begin(), {"csr", "--kubeconfig", cluster().kubeconfig()});
  return args;
}

}  // namespace

TEST_CASE("on a cluster, csr answers its own requests alone and removes them", "[cluster]") {
  cluster().apply(to_text(to_json(
      CertificateSigningRequest{.metadata = {.name = "a-real-kubelet"},
                                .spec = {.request = {bench::kubelet_request("real")},
                                         .signer_name = std::string{bench::kubelet_signer},
                                         .usages = {"digital signature", "client auth"}}})));
  const std::size_t before = requests_filed();

  const auto report = printed_by(on_cluster({"--count", "10", "--rate", "50", "--seconds", "0.1"}));
  CHECK(report.top_rate.value().operations == 10);
  CHECK(report.signed_by_others == 0);
  CHECK(testkit::eventually([&] { return requests_filed() == before + 15; }));
  CHECK(left_behind().empty());
  CHECK(cluster().get({"csr", "a-real-kubelet"}).at("status") == json("{}"));
  cluster().kubectl({"delete", "csr", "a-real-kubelet"});
}

TEST_CASE("csr can drive loops that already run", "[cluster]") {
  const bench::SigningAuthority authority;
  const testkit::Process deployed{
      keelson_command({"run", "--controllers=node-certificate-approver,certificate-signer",
                       "--set=loops.certificate-signer.ca_cert=" + authority.certificate_file(),
                       "--set=loops.certificate-signer.ca_key=" + authority.key_file(),
                       "--set=election.enabled=false", "--set=http.listen="})};
  const auto report = printed_by(on_cluster({"--count", "5", "--seconds", "0", "--deployed"}));
  CHECK(report.signed_by_others == 5);
  CHECK_FALSE(report.top_rate.value().cpu_us_per_operation);
  CHECK(left_behind().empty());
}

TEST_CASE("a signal ends a run on a cluster with nothing left behind", "[cluster]") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const std::size_t before = requests_filed();
  // The paced phase would last half a minute.
  const testkit::Process running{
      bench_command(on_cluster({"--count", "30", "--rate", "1", "--seconds", "30"}))};
  REQUIRE(testkit::eventually([&] { return requests_filed() > before; }));
  running.signal(signal);
  const testkit::Exit exit = running.wait();
  INFO(exit);
  CHECK(exit.code == 128 + signal);
  CHECK(left_behind().empty());
}

TEST_CASE("a run that the cluster refuses midway leaves nothing behind", "[cluster]") {
  cluster().kubectl({"create", "clusterrole", "no-rbac", "--verb=*",
                     "--resource=serviceaccounts,certificatesigningrequests"});
  cluster().kubectl(
      {"create", "clusterrolebinding", "no-rbac", "--clusterrole=no-rbac", "--user=ann"});
  REQUIRE(testkit::eventually([] {
    return cluster().try_kubectl({"auth", "can-i", "create", "sa", "--as=ann"}).code == 0;
  }));

  const testkit::Exit exit = run_bench({"csr", "--kubeconfig", cluster().kubeconfig_for("ann")});
  INFO(exit);
  CHECK(exit.code == 4);
  CHECK(contains(exit.err, "cannot deletecollection resource \"clusterroles\""));
  CHECK_FALSE(contains(exit.err, "may be left"));
  CHECK(std::ranges::any_of(cluster().audit_log(), [](const testkit::AuditEntry& call) {
    return call.user == "ann" && call.verb == "create" && call.status == 201;
  }));
  CHECK(left_behind().empty());
}

TEST_CASE("only --kubeconfig leads to a cluster", "[cluster]") {
  const testkit::TempDir home;
  const auto kubeconfig = cluster().kubeconfig_for("by-accident", {"system:masters"});
  testkit::Command command = bench_command({"csr", "--count", "2", "--seconds", "0"});
  command.env = {{"KUBECONFIG", kubeconfig}, {"HOME", home.path()}};
  create_directory(home / ".kube");
  copy_file(kubeconfig, home / ".kube/config");

  CHECK(testkit::run_command(command).code == 0);
  CHECK(std::ranges::count(cluster().audit_log(), "by-accident", &testkit::AuditEntry::user) == 0);
}

}  // namespace keelson::test
