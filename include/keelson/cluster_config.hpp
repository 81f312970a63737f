#pragma once
#include <keelson/json.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace keelson {

/// PEM text or a token: in a file, which is read again as it rotates, or given in place. If both
/// are set, `data` serves only until the file has been read.
struct Material {
  std::filesystem::path file;
  std::string data;
  [[nodiscard]] bool empty() const { return file.empty() && data.empty(); }
};

/// A program that prints credentials: a kubeconfig's `exec`.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string install_hint;
  bool provide_cluster_info = false;
  Json cluster_extension;  ///< The cluster's "client.authentication.k8s.io/exec" extension.
};

struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

/// Which kubeconfig and context to use. What is empty is searched for.
struct ClusterChoice {
  std::filesystem::path kubeconfig;
  std::string context;
};

/// Where a server is and how to prove who we are. It describes any HTTP service, not only an API
/// server. Credentials are sent only over https.
struct ClusterConfig {
  std::string server;  ///< "https://host:6443", perhaps with a path that prefixes every request.
  std::string default_namespace = "default";

  Material certificate_authority;  ///< Empty: the system's roots.
  std::string tls_server_name;
  bool insecure_skip_tls_verify = false;
  std::string proxy_url;  ///< Empty: HTTPS_PROXY and NO_PROXY decide.
  bool disable_compression = false;

  Material client_certificate;  ///< May hold a chain.
  Material client_key;
  Material token;
  std::string username;
  std::string password;
  std::optional<ExecPlugin> exec;
  Impersonation impersonate;

  /// The first of: the chosen file, the files in KUBECONFIG merged, the Pod's service account, and
  /// ~/.kube/config. A server is never guessed. Errors: `bad_input`, naming the file and the cause.
  [[nodiscard]] static Result<ClusterConfig> discover(const ClusterChoice& choice = {});

  /// The Pod's own service account.
  [[nodiscard]] static Result<ClusterConfig> in_cluster(
      const std::filesystem::path& secrets = "/var/run/secrets/kubernetes.io/serviceaccount");
};

}  // namespace keelson
