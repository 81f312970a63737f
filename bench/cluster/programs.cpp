#include "bench/cluster/programs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "bench/common/failure.hpp"

namespace keelson::bench {
namespace {

/// Both of keelson's uses run two loops.
Program keelson_running(std::string two_loops, const std::filesystem::path& kubeconfig,
                        std::vector<std::string> settings) {
  const auto keelson = find_beside(::getpid(), "keelson");
  if (!keelson) throw Failure{"the keelson program is neither beside keelson-bench nor on PATH"};
  testkit::Command command{
      .args = {*keelson, "run", "--kubeconfig", kubeconfig, "--controllers", std::move(two_loops)},
      .env = {{"GOOGLE_APPLICATION_CREDENTIALS", std::nullopt}}};
  settings.insert(settings.end(), {"election.enabled=false", "http.listen=127.0.0.1:0"});
  for (const std::string& setting : settings) {
    command.args.insert(command.args.end(), {"--set", setting});
  }
  return {std::move(command), {"controller started", "controller started"}};
}

Program peer_running(const std::filesystem::path& peer, const std::filesystem::path& kubeconfig,
                     const std::vector<std::string>& flags,
                     const std::vector<std::string_view>& controllers) {
  Program program{
      {.args = {peer, "--kubeconfig", kubeconfig, "--secure-port=0", "--leader-elect=false",
                "--kube-api-qps=100000", "--kube-api-burst=100000"},
       .env = {
           {"GOGC", std::nullopt}, {"GOMEMLIMIT", std::nullopt}, {"GOMAXPROCS", std::nullopt}}}};
  program.command.args.insert(program.command.args.end(), flags.begin(), flags.end());
  for (const std::string_view name : controllers) {
    program.ready_marks.push_back(fmt::format(R"("Caches are synced" controller="{}")", name));
  }
  return program;
}

}  // namespace

Program keelson_signing(const std::filesystem::path& kubeconfig, const SigningAuthority& authority,
                        std::vector<std::string> settings) {
  settings.push_back("loops.certificate-signer.ca_cert=" + authority.certificate_file());
  settings.push_back("loops.certificate-signer.ca_key=" + authority.key_file());
  return keelson_running("node-certificate-approver,certificate-signer", kubeconfig,
                         std::move(settings));
}

Program peer_signing(const std::filesystem::path& peer, const std::filesystem::path& kubeconfig,
                     const SigningAuthority& authority) {
  return peer_running(peer, kubeconfig,
                      {"--controllers=certificatesigningrequest-approving-controller",
                       "--controllers=certificatesigningrequest-signing-controller",
                       "--cluster-signing-cert-file=" + authority.certificate_file(),
                       "--cluster-signing-key-file=" + authority.key_file()},
                      {"certificate-csrapproving", "certificate-csrsigning-kubelet-client"});
}

Program keelson_caching(const std::filesystem::path& kubeconfig,
                        const testkit::ReservedPort& nowhere) {
  std::vector<std::string> settings;
  for (const char* loop : {"node-syncer", "service-account-verifier"}) {
    settings.push_back(fmt::format("loops.{}.hms_url=http://{}", loop, nowhere.address()));
    settings.push_back(fmt::format("loops.{}.metadata_host={}", loop, nowhere.address()));
  }
  return keelson_running("node-syncer,service-account-verifier", kubeconfig, std::move(settings));
}

Program peer_caching(const std::filesystem::path& peer, const std::filesystem::path& kubeconfig) {
  return peer_running(peer, kubeconfig, {"--controllers=ephemeral-volume-controller"},
                      {"ephemeral"});
}

std::optional<std::filesystem::path> find_beside(int pid, const std::string& name) {
  const auto own = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid));
  const auto beside = testkit::find_program(own.parent_path() / name);
  return beside ? beside : testkit::find_program(name);
}

}  // namespace keelson::bench
