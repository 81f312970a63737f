#pragma once
#include <keelson/json.hpp>

#include <cstdint>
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

/// Whether a credential plugin is given standard input, when that is a terminal. With `always`, it
/// is an error if it is not one.
enum class InteractiveMode : std::uint8_t { never, if_available, always };

/// A program that prints credentials: a kubeconfig's `exec`.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string install_hint;
  bool provide_cluster_info = false;
  Json cluster_extension;  ///< The cluster's "client.authentication.k8s.io/exec" extension.
  InteractiveMode interactive_mode = InteractiveMode::never;
};

/// An OpenID Connect login: a kubeconfig's `auth-provider` named "oidc". The ID token is the bearer
/// token, and the issuer is asked for another when it expires.
struct OidcLogin {
  std::string id_token;
  std::string refresh_token;
  std::string issuer_url;
  std::string client_id;
  std::string client_secret;
  Material certificate_authority;  ///< The issuer's. Empty: the system's roots.
  /// If set, renewed tokens are saved in this file's entry for `user`, where kubectl looks for
  /// them.
  std::filesystem::path kubeconfig;
  std::string user;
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
  /// Standard input carries the program's own input, so no credential plugin may have it.
  bool stdin_in_use = false;
  /// In a Pod, a context that names no namespace takes the Pod's, as it does for kubectl.
  bool pod_namespace = false;
};

/// Where a server is and how to prove who we are. It describes any HTTP service, not only an API
/// server. Credentials are sent only over https, but see `password_over_http`.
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
  std::optional<OidcLogin> oidc = std::nullopt;
  /// Sends `username` and `password` to an http server too. Set when a kubeconfig has them in the
  /// server's URL.
  bool password_over_http = false;

  /// As kubectl, reads the first of: the chosen file, the files in KUBECONFIG merged, and
  /// ~/.kube/config. If that names no server, takes the Pod's service account, and then
  /// KUBERNETES_MASTER. A server is never guessed. This blocks.
  ///
  /// Errors: `bad_input`, naming the file and the cause.
  [[nodiscard]] static Result<ClusterConfig> discover(const ClusterChoice& choice = {});

  /// The Pod's own service account.
  [[nodiscard]] static Result<ClusterConfig> in_cluster(
      const std::filesystem::path& secrets = "/var/run/secrets/kubernetes.io/serviceaccount");
};

}  // namespace keelson
