#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <atomic>
#include <sstream>
#include <stdexcept>

#include "testkit/audit.hpp"
#include "testkit/kubeconfig.hpp"

namespace keelson::testkit {
namespace {

struct ControlPlanePrograms {
  std::string etcd;
  std::string api_server;
  std::string kubectl;
};

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Over such an etcd, kube-apiserver refuses streaming lists.
bool is_old_etcd(const std::string& etcd) {
  std::istringstream says{run_command({.args = {etcd, "--version"}}).out};
  std::string label;
  std::array<int, 3> version{};
  char dot = 0;
  says >> label >> label >> version[0] >> dot >> version[1] >> dot >> version[2];
  return !says.fail() && version < std::array{3, 5, 13};
}

ControlPlanePrograms find_control_plane() {
  std::string cache = environment_variable("KEELSON_CACHE");
  if (cache.empty()) cache = environment_variable("HOME") + "/.cache/keelson";
  const std::string cached = cache + "/control-plane/bin";
  const std::string assets = environment_variable("KUBEBUILDER_ASSETS");
  // No folder stands for PATH.
  const auto find = [](const std::string& folder, const char* name) {
    return find_program(std::filesystem::path{folder} / name).value_or("").string();
  };

  for (const auto& folder : {assets, std::string{}, cached}) {
    ControlPlanePrograms found{find(folder, "etcd"), find(folder, "kube-apiserver"),
                               find(folder, "kubectl")};
    if (found.etcd.empty() || found.api_server.empty() || found.kubectl.empty()) continue;
    if ((!assets.empty() && folder == assets) || !is_old_etcd(found.etcd)) return found;
    for (const auto& other : {cache + "/etcd/bin", cached, std::string{}}) {
      const std::string etcd = find(other, "etcd");
      if (!etcd.empty() && !is_old_etcd(etcd)) return {etcd, found.api_server, found.kubectl};
    }
    return found;
  }
  throw std::runtime_error{fmt::format(
      "etcd, kube-apiserver and kubectl are not in KUBEBUILDER_ASSETS, on PATH or in {}; "
      "`./dev control-plane` in keelson's source installs them",
      cached)};
}

std::string end_of_log(const Process& process) {
  constexpr std::size_t shown = 2000;
  const std::string log = process.err();
  return log.substr(log.size() - std::min(log.size(), shown));
}

}  // namespace

struct ControlPlane::State {
  [[nodiscard]] Command etcd_command() const {
    const std::string clients = "http://" + etcd_port.address();
    const std::string peers = "http://" + peer_port.address();
    return {.args = {programs.etcd, "--data-dir", dir / "etcd", "--unsafe-no-fsync",
                     "--listen-client-urls", clients, "--advertise-client-urls", clients,
                     "--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers,
                     "--initial-cluster", "default=" + peers}};
  }

  [[nodiscard]] Command api_server_command(const ControlPlaneOptions& options) const {
    const auto file = [&](const char* name, std::string_view text) {
      return dir.write(name, text).string();
    };
    const KeyPair serving = authority.server();
    const KeyPair accounts = authority.issue({.common_name = "service-accounts"});
    Command command{
        .args = {programs.api_server, "--etcd-servers=http://" + etcd_port.address(),
                 "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                 fmt::format("--secure-port={}", port.number()), "--endpoint-reconciler-type=none",
                 "--service-cluster-ip-range=10.96.0.0/16",
                 "--tls-cert-file=" + file("server.crt", serving.certificate),
                 "--tls-private-key-file=" + file("server.key", serving.key),
                 "--client-ca-file=" + ca_certificate.string(),
                 "--service-account-key-file=" + file("accounts.crt", accounts.certificate),
                 "--service-account-signing-key-file=" + file("accounts.key", accounts.key),
                 "--service-account-issuer=https://localhost", "--authorization-mode=Node,RBAC",
                 "--allow-privileged=true", "--disable-admission-plugins=ServiceAccount"},
        // Much of the CPU that starting costs goes on collecting garbage.
        .env = {{"GOGC", "300"}}};
    if (options.audit) {
      command.args.push_back("--audit-policy-file=" + file("audit.yaml", audit_policy));
      command.args.push_back("--audit-log-path=" + (dir / "audit.log").string());
    }
    command.args.insert(command.args.end(), options.flags.begin(), options.flags.end());
    return command;
  }

  /// Copies one folder over another while etcd is stopped.
  void copy_data(const char* from, const char* to) {
    if (!std::filesystem::exists(dir / from)) throw std::logic_error{"etcd has no backup"};
    api_server.reset();
    etcd.terminate();
    std::filesystem::remove_all(dir / to);
    std::filesystem::copy(dir / from, dir / to, std::filesystem::copy_options::recursive);
    etcd = Process{etcd_command()};
  }

  ControlPlanePrograms programs = find_control_plane();
  TempDir dir;
  ReservedPort port;
  ReservedPort etcd_port;
  ReservedPort peer_port;
  CertificateAuthority authority{"control-plane-ca"};
  std::filesystem::path ca_certificate = dir.write("ca.crt", authority.certificate());
  std::filesystem::path ca_key = dir.write("ca.key", authority.key());
  Process etcd{etcd_command()};

  bool audited = false;
  Command start_api_server;
  std::optional<Process> api_server;
  ClusterConfig admin;
  std::filesystem::path admin_kubeconfig;
  std::atomic<unsigned> kubeconfigs = 0;
};

ControlPlane::ControlPlane(const ControlPlaneOptions& options) : state_(std::make_unique<State>()) {
  state_->audited = options.audit;
  state_->start_api_server = state_->api_server_command(options);
  state_->admin = config_for("admin", {"system:masters"});
  state_->admin_kubeconfig = kubeconfig_for(state_->admin);
  restart();
}

ControlPlane::~ControlPlane() = default;

bool ControlPlane::installed() {
  try {
    find_control_plane();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

ClusterConfig ControlPlane::config() const { return state_->admin; }
std::filesystem::path ControlPlane::kubeconfig() const { return state_->admin_kubeconfig; }
const CertificateAuthority& ControlPlane::authority() const { return state_->authority; }
std::filesystem::path ControlPlane::ca_certificate_file() const { return state_->ca_certificate; }
std::filesystem::path ControlPlane::ca_key_file() const { return state_->ca_key; }

ClusterConfig ControlPlane::config_for(std::string user, std::vector<std::string> groups) const {
  const KeyPair client = authority().client(std::move(user), std::move(groups));
  return {.server = "https://" + state_->port.address(),
          .certificate_authority = {.data = authority().certificate()},
          .client_certificate = {.data = client.certificate},
          .client_key = {.data = client.key}};
}

ClusterConfig ControlPlane::config_for_account(const Key& account) const {
  return {.server = state_->admin.server,
          .default_namespace = account.ns,
          .certificate_authority = state_->admin.certificate_authority,
          .token = {.data = std::string{
                        trim(kubectl({"create", "token", account.name, "-n", account.ns}))}}};
}

std::filesystem::path ControlPlane::kubeconfig_for(std::string user,
                                                   std::vector<std::string> groups) const {
  return kubeconfig_for(config_for(std::move(user), std::move(groups)));
}

std::filesystem::path ControlPlane::kubeconfig_for(const ClusterConfig& config) const {
  return state_->dir.write(fmt::format("kubeconfig-{}", ++state_->kubeconfigs),
                           kubeconfig_text(config));
}

Exit ControlPlane::try_kubectl(std::vector<std::string> args, std::string input) const {
  args.insert(args.begin(), state_->programs.kubectl);
  return run_command({.args = std::move(args),
                      .input = std::move(input),
                      .env = {{"KUBECONFIG", kubeconfig()}, {"HOME", state_->dir.path()}}});
}

std::string ControlPlane::kubectl(std::vector<std::string> args, std::string input) const {
  const std::string words = fmt::format("{}", fmt::join(args, " "));
  Exit exit = try_kubectl(std::move(args), std::move(input));
  if (exit.code != 0) throw std::runtime_error{fmt::format("kubectl {}: {}", words, exit.err)};
  return std::move(exit.out);
}

void ControlPlane::apply(std::string manifests) const {
  // Validating in the client would make the server build its whole OpenAPI document.
  std::istringstream applied{kubectl(
      {"apply", "--server-side", "--force-conflicts", "--validate=false", "-o", "name", "-f", "-"},
      std::move(manifests))};
  for (std::string name; std::getline(applied, name);) {
    if (!name.starts_with("customresourcedefinition.")) continue;
    const std::string resource = name.substr(name.find('/') + 1);
    if (!eventually([&] { return try_kubectl({"get", resource, "-o", "name"}).code == 0; })) {
      throw std::runtime_error{"the API server never came to serve " + resource};
    }
  }
}

Json ControlPlane::get(std::vector<std::string> args) const {
  args.insert(args.begin(), {"get", "-o", "json", "--show-managed-fields"});
  const Exit exit = try_kubectl(std::move(args));
  if (exit.code == 0) return parse_json(exit.out).value();
  if (exit.err.find("(NotFound)") != std::string::npos) return nullptr;
  throw std::runtime_error{"kubectl get: " + exit.err};
}

void ControlPlane::kill() { state_->api_server.reset(); }

void ControlPlane::restart() {
  kill();
  const Process& server = state_->api_server.emplace(state_->start_api_server);
  const Process& etcd = state_->etcd;
  const auto answers = [&](const char* path) {
    return try_kubectl({"get", "--raw", path}).code == 0;
  };
  const bool ready = eventually(
      [&] {
        if (!server.running() || !etcd.running()) return true;
        // Reading the log is far cheaper than running kubectl.
        return server.err().find("Serving securely") != std::string::npos && answers("/readyz") &&
               answers("/api/v1/namespaces/default");
      },
      2 * patience);
  if (!etcd.running()) throw std::runtime_error{"etcd stopped; its log ends:\n" + end_of_log(etcd)};
  if (!ready || !server.running()) {
    throw std::runtime_error{"kube-apiserver did not become ready; its log ends:\n" +
                             end_of_log(server)};
  }
}

void ControlPlane::back_up_etcd() {
  state_->copy_data("etcd", "backup");
  restart();
}

void ControlPlane::restore_etcd() {
  state_->copy_data("backup", "etcd");
  restart();
}

std::vector<AuditEntry> ControlPlane::audit_log() const {
  if (!state_->audited) throw std::logic_error{"set ControlPlaneOptions::audit to keep a log"};
  return read_audit_log(state_->dir / "audit.log");
}

std::string ControlPlane::server_log() const {
  const auto& server = state_->api_server;
  return server ? server->err() : "";
}

int ControlPlane::server_pid() const { return state_->api_server.value().pid(); }

}  // namespace keelson::testkit
