#include "net/credentials/discover.hpp"
#include <keelson/text.hpp>
#include "net/credentials/credentials.hpp"
#include "net/credentials/kubeconfig.hpp"
#include "net/http/address.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>

namespace keelson {
namespace {

using wire::environment_variable;

/// A file that is there but out of reach counts, so that the user hears why it cannot be read.
bool may_exist(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::status(file, ignored).type() != std::filesystem::file_type::not_found;
}

bool has_pod_environment() { return !environment_variable("KUBERNETES_SERVICE_HOST").empty(); }

std::string namespace_of_pod(const std::filesystem::path& secrets) {
  std::string space = environment_variable("POD_NAMESPACE");
  if (space.empty()) std::ifstream{secrets / "namespace"} >> space;
  return space.empty() ? "default" : space;
}

std::vector<std::filesystem::path> kubeconfig_files(const ClusterChoice& choice) {
  if (!choice.kubeconfig.empty()) return {choice.kubeconfig};
  if (const std::string list = environment_variable("KUBECONFIG"); !list.empty()) {
    std::vector<std::filesystem::path> files;
    std::set<std::string> seen;
    std::istringstream names{list};
    for (std::string file; std::getline(names, file, ':');) {
      if (!file.empty() && seen.insert(file).second && may_exist(file)) files.emplace_back(file);
    }
    return files;
  }
  // kubectl copies the second, its name of old, to the first.
  for (const char* name : {".kube/config", ".kube/.kubeconfig"}) {
    const auto file = std::filesystem::path{environment_variable("HOME")} / name;
    // A container often runs as a user who may not look into its HOME.
    if (has_pod_environment() ? ::access(file.c_str(), F_OK) == 0 : may_exist(file)) return {file};
  }
  return {};
}

Error nothing_configured() {
  const std::string list = environment_variable("KUBECONFIG");
  return {Errc::bad_input, list.empty()
                               ? "no cluster is configured: give a kubeconfig, set KUBECONFIG, "
                                 "create ~/.kube/config, or run in a Pod"
                               : "KUBECONFIG names no file that exists: " + list};
}

/// Not left to the transport, whose other plain servers, such as a cloud's metadata service, must
/// never be reached through a proxy.
void apply_http_proxy(ClusterConfig& config) {
  const auto server = wire::parse_server_url(config.server);
  if (!server || server->tls || !config.proxy_url.empty() ||
      wire::bypasses_proxy(server->address, wire::ProxyEnvironment::of_process().no_proxy)) {
    return;
  }
  config.proxy_url = environment_variable("HTTP_PROXY");
  if (config.proxy_url.empty()) config.proxy_url = environment_variable("http_proxy");
}

Result<void> withhold_stdin(ClusterConfig& config) {
  if (!config.exec) return {};
  const auto asked = std::exchange(config.exec->interactive_mode, InteractiveMode::never);
  if (asked != InteractiveMode::always || wire::has_fixed_credentials(config)) return {};
  return Error{Errc::bad_input, "interactiveMode is Always, but standard input is in use"}.during(
      "credential plugin " + config.exec->command);
}

}  // namespace

Result<ClusterConfig> wire::discover_cluster(const ClusterChoice& choice,
                                             const std::filesystem::path& secrets) {
  Kubeconfig merged;
  for (const auto& file : kubeconfig_files(choice)) {
    if (auto added = merged.add(file); !added) return added.error();
  }
  const std::string space = merged.namespace_of(choice.context);
  const std::string master = environment_variable("KUBERNETES_MASTER");
  const bool in_pod = has_pod_environment() && may_exist(secrets / "token");
  const bool nothing_else = merged.empty() && master.empty();

  if (has_pod_environment() && (in_pod || nothing_else) && merged.is_blank(choice.context)) {
    auto own = ClusterConfig::in_cluster(secrets);
    if (own && !space.empty()) own->default_namespace = space;
    return own;
  }
  if (merged.empty() && (master.empty() || !choice.context.empty())) return nothing_configured();

  auto config = merged.resolve(choice.context, master);
  if (!config) return config;
  if (choice.pod_namespace && in_pod && space.empty()) {
    config->default_namespace = namespace_of_pod(secrets);
  }
  if (choice.stdin_in_use) {
    if (auto withheld = withhold_stdin(*config); !withheld) return withheld.error();
  }
  apply_http_proxy(*config);
  return config;
}

Result<ClusterConfig> ClusterConfig::discover(const ClusterChoice& choice) {
  return wire::discover_cluster(choice, "/var/run/secrets/kubernetes.io/serviceaccount");
}

Result<ClusterConfig> ClusterConfig::in_cluster(const std::filesystem::path& secrets) {
  constexpr std::string_view doing = "in-cluster configuration";
  std::string host = environment_variable("KUBERNETES_SERVICE_HOST");
  const std::string port = environment_variable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return Error{Errc::bad_input, "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT must be set"}
        .during(doing);
  }
  if (host.find(':') != std::string::npos && !host.starts_with('[')) host = '[' + host + ']';

  ClusterConfig config{.server = fmt::format("https://{}:{}", host, port),
                       .default_namespace = namespace_of_pod(secrets),
                       .token = {.file = secrets / "token"}};
  if (may_exist(secrets / "ca.crt")) config.certificate_authority.file = secrets / "ca.crt";
  if (auto loaded = wire::Credentials::create(config, {}); !loaded) {
    return loaded.error().during(doing);
  }
  return config;
}

}  // namespace keelson
