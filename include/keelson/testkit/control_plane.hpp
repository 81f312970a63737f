#pragma once
#include <keelson/cluster_config.hpp>
#include <keelson/key.hpp>
#include <keelson/testkit/certificates.hpp>
#include <keelson/testkit/process.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace keelson::testkit {

struct ControlPlaneOptions {
  std::vector<std::string> flags;  ///< For kube-apiserver, after the fixture's own.
  bool audit = false;              ///< Whether to keep a log for `ControlPlane::audit_log`.
};

/// One request, as the API server recorded it.
struct AuditEntry {
  std::string user;
  std::string user_agent;
  std::string verb;      ///< "get", "list", "watch", "create", "update", "patch", "delete"...
  std::string resource;  ///< "pods", or "pods/status". Empty for discovery and the like.
  std::string ns;
  std::string name;
  std::string uri;
  int status = 0;

  [[nodiscard]] bool is_write() const;
};

/// A real etcd and kube-apiserver on loopback, with RBAC on and no controllers or nodes. Starting
/// takes seconds, so share one between tests. Every call blocks, and throws if it cannot be done.
///
/// etcd, kube-apiserver and kubectl come from the first place that has all three:
/// KUBEBUILDER_ASSETS, PATH, and control-plane/bin under KEELSON_CACHE (~/.cache/keelson).
/// Streaming lists need etcd 3.5.13, so an older one gives way to a newer in that cache or on PATH,
/// unless KUBEBUILDER_ASSETS chose it.
class ControlPlane {
 public:
  /// Whether its programs can be found, for a test that is to be skipped without them.
  [[nodiscard]] static bool installed();

  /// Returns once the server is ready.
  explicit ControlPlane(const ControlPlaneOptions& options = {});
  ControlPlane(const ControlPlane&) = delete;
  ControlPlane& operator=(const ControlPlane&) = delete;
  ~ControlPlane();

  /// An administrator's way in.
  [[nodiscard]] ClusterConfig config() const;
  [[nodiscard]] std::filesystem::path kubeconfig() const;
  /// Anyone else's. They may do only what RBAC grants them.
  [[nodiscard]] ClusterConfig config_for(std::string user,
                                         std::vector<std::string> groups = {}) const;
  [[nodiscard]] std::filesystem::path kubeconfig_for(std::string user,
                                                     std::vector<std::string> groups = {}) const;
  /// With a token of a ServiceAccount that exists, and its namespace as the default.
  [[nodiscard]] ClusterConfig config_for_account(const Key& account) const;
  /// Writes a kubeconfig with this configuration's server, CA, certificate and token.
  [[nodiscard]] std::filesystem::path kubeconfig_for(const ClusterConfig& config) const;

  /// The authority behind the server's certificate, which it also trusts for clients.
  [[nodiscard]] const CertificateAuthority& authority() const;
  [[nodiscard]] std::filesystem::path ca_certificate_file() const;
  [[nodiscard]] std::filesystem::path ca_key_file() const;

  /// Runs kubectl as the administrator, unless `args` name another --kubeconfig.
  [[nodiscard]] Exit try_kubectl(std::vector<std::string> args, std::string input = {}) const;
  /// The same, but returns the output and throws if kubectl fails.
  std::string kubectl(std::vector<std::string> args, std::string input = {}) const;
  /// Applies YAML or JSON server-side as the manager "kubectl", and waits for any CRDs in it to be
  /// served.
  void apply(std::string manifests) const;
  /// What `kubectl get ARGS -o json` prints; null if a named object does not exist.
  [[nodiscard]] Json get(std::vector<std::string> args) const;

  /// Ends the API server as a crash would. etcd and its contents stay.
  void kill();
  /// Kills the API server if need be, and starts it on the same port.
  void restart();
  /// Copies etcd's data. Like `restore_etcd`, it restarts etcd and the API server.
  void back_up_etcd();
  /// Goes back to that copy, resource versions included. Throws if there is none.
  void restore_etcd();

  /// Requests by anyone but the server itself, oldest first. One is recorded just after its answer
  /// is sent; a watch, when it starts.
  [[nodiscard]] std::vector<AuditEntry> audit_log() const;
  /// What the present API server process has logged.
  [[nodiscard]] std::string server_log() const;
  /// That process's id, for measuring it. Throws after `kill`.
  [[nodiscard]] int server_pid() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::testkit
