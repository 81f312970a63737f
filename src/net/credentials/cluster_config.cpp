#include <keelson/cluster_config.hpp>
#include <keelson/text.hpp>
#include "net/credentials/credentials.hpp"
#include "net/credentials/kubeconfig.hpp"
#include "net/http/address.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

namespace keelson {
namespace {

/// A file that is there but out of reach counts, so that the user hears why it cannot be read.
bool may_exist(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::status(file, ignored).type() != std::filesystem::file_type::not_found;
}

Result<ClusterConfig> from_kubeconfig(const std::filesystem::path& file,
                                      const std::string& context) {
  wire::Kubeconfig kubeconfig;
  if (auto added = kubeconfig.add(file); !added) return added.error();
  return kubeconfig.resolve(context);
}

Result<ClusterConfig> from_kubeconfig_list(const std::string& list, const std::string& context) {
  wire::Kubeconfig merged;
  std::set<std::string> seen;
  std::istringstream files{list};
  for (std::string file; std::getline(files, file, ':');) {
    if (file.empty() || !seen.insert(file).second || !may_exist(file)) continue;
    if (auto added = merged.add(file); !added) return added.error();
  }
  // Going on to another source could reach a cluster that the user did not mean.
  if (merged.empty()) {
    return Error{Errc::bad_input, fmt::format("KUBECONFIG names no file that exists: {}", list)};
  }
  return merged.resolve(context);
}

}  // namespace

Result<ClusterConfig> ClusterConfig::discover(const ClusterChoice& choice) {
  using wire::environment_variable;
  if (!choice.kubeconfig.empty()) return from_kubeconfig(choice.kubeconfig, choice.context);
  if (const std::string list = environment_variable("KUBECONFIG"); !list.empty()) {
    return from_kubeconfig_list(list, choice.context);
  }

  const std::string home = environment_variable("HOME");
  const auto usual = std::filesystem::path{home} / ".kube" / "config";
  const bool has_usual = !home.empty() && may_exist(usual);
  // A context can only be a kubeconfig's. A Pod with no service account may have one of those.
  if (choice.context.empty() && !environment_variable("KUBERNETES_SERVICE_HOST").empty()) {
    auto own = in_cluster();
    if (own || !has_usual) return own;
  }
  if (has_usual) return from_kubeconfig(usual, choice.context);
  return Error{Errc::bad_input,
               "no cluster is configured: give a kubeconfig, set KUBECONFIG, create "
               "~/.kube/config, or run in a Pod"};
}

Result<ClusterConfig> ClusterConfig::in_cluster(const std::filesystem::path& secrets) {
  constexpr std::string_view doing = "in-cluster configuration";
  std::string host = wire::environment_variable("KUBERNETES_SERVICE_HOST");
  const std::string port = wire::environment_variable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return Error{Errc::bad_input, "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT must be set"}
        .during(doing);
  }
  if (host.find(':') != std::string::npos && !host.starts_with('[')) host = '[' + host + ']';

  ClusterConfig config{.server = fmt::format("https://{}:{}", host, port),
                       .certificate_authority = {.file = secrets / "ca.crt"},
                       .token = {.file = secrets / "token"}};
  if (auto loaded = wire::Credentials::create(config, {}); !loaded) {
    return loaded.error().during(doing);
  }
  std::string space = wire::environment_variable("POD_NAMESPACE");
  if (space.empty()) {
    if (const auto text = read_text_file(secrets / "namespace")) space = trim(*text);
  }
  if (!space.empty()) config.default_namespace = std::move(space);
  return config;
}

}  // namespace keelson
