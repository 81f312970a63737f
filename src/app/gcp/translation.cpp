#include "app/gcp/translation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include "app/cli/words.hpp"
#include "model/base/ip_address.hpp"

namespace keelson::app::gcp {
namespace {

/// A flag that is one key by another name.
struct Alias {
  std::string_view flag;
  std::string_view table;
  std::string_view key;
};

constexpr std::string_view approver = "loops.node-certificate-approver";
constexpr std::string_view signer = "loops.certificate-signer";
constexpr std::string_view annotator = "loops.node-annotator";
constexpr std::string_view verifier = "loops.service-account-verifier";
constexpr std::string_view syncer = "loops.node-syncer";

constexpr auto aliases = std::to_array<Alias>({
    {"leader-elect", "election", "enabled"},
    {"leader-elect-lease-duration", "election", "lease_duration"},
    {"leader-elect-renew-deadline", "election", "renew_deadline"},
    {"leader-elect-retry-period", "election", "retry_period"},
    {"gce-config", approver, "gce_config"},
    {"gce-config", annotator, "gce_config"},
    {"gce-api-endpoint-override", approver, "compute_url"},
    {"gce-api-endpoint-override", annotator, "compute_url"},
    {"project-id", approver, "project_id"},
    {"cluster-name", approver, "cluster_name"},
    {"cluster-location", approver, "cluster_location"},
    {"gke-api-endpoint", approver, "container_url"},
    {"csr-validate-cluster-membership", approver, "validate_membership"},
    {"csr-allow-legacy-kubelet", approver, "allow_legacy_kubelet"},
    {"csr-use-gce-instance-list-referrers", approver, "list_referrers"},
    {"clearStalePodsOnNodeRegistration", approver, "clear_stale_pods"},
    {"cluster-signing-gke-kubeconfig", signer, "remote_kubeconfig"},
    {"hms-authorize-sa-mapping-url", verifier, "hms_url"},
    {"hms-sync-node-url", syncer, "hms_url"},
    {"delay-direct-path-gsa-remove", syncer, "delay_removal"},
    {"metadata-host", approver, "metadata_host"},
    {"metadata-host", annotator, "metadata_host"},
    {"metadata-host", verifier, "metadata_host"},
    {"metadata-host", syncer, "metadata_host"},
});

struct KnownLoop {
  std::string_view name;
  bool direct_path = false;
  std::string_view endpoint_flag;  ///< One that it cannot run without.
};

constexpr auto known_loops = std::to_array<KnownLoop>({
    {"node-certificate-approver"},
    {"istiod-certificate-approver"},
    {"oidc-certificate-approver"},
    {"certificate-signer", false, "cluster-signing-gke-kubeconfig"},
    {"node-annotator"},
    {"service-account-verifier", true, "hms-authorize-sa-mapping-url"},
    {"node-syncer", true, "hms-sync-node-url"},
});

/// The first entry that names the loop decides, and otherwise "*" does.
bool is_chosen(const std::string& name, const std::vector<std::string>& entries) {
  for (const std::string& entry : entries) {
    if (entry == name) return true;
    if (entry == '-' + name) return false;
  }
  return std::ranges::count(entries, "*") > 0;
}

Result<std::vector<std::string>> chosen_loops(const CommandLine& flags) {
  const auto entries =
      split_list(flags.given("controllers") ? join(flags.all("controllers"), ",") : "*");
  std::vector<std::string> names;
  for (const KnownLoop& loop : known_loops) {
    std::string name{loop.name};
    if (!is_chosen(name, entries) || (loop.direct_path && !flags.on("direct-path"))) continue;
    if (!loop.endpoint_flag.empty() && flags.text(loop.endpoint_flag).empty()) {
      return bad_input(fmt::format("{0} needs --{1}; --controllers=*,-{0} turns it off", name,
                                   loop.endpoint_flag));
    }
    names.push_back(std::move(name));
  }
  if (names.empty()) return bad_input("--controllers and --direct-path leave no loop to run");
  return names;
}

Result<std::vector<Setting>> settings_for(const CommandLine& flags,
                                          const std::vector<std::string>& loops) {
  const auto verbosity = parse_integer(flags.text("v"));
  if (!verbosity) return verbosity.error().during("-v");
  const std::string origin = "gcp-controller-manager";
  std::vector<Setting> settings{
      Setting::from_text("election.namespace", "kube-system", origin),
      Setting::from_text("election.name", "gcp-controller-manager", origin),
      Setting::from_text("http.listen", "", origin),
      Setting::from_text("log.level", *verbosity >= 4 ? "debug" : "info", "-v"),
      Setting::from_text(fmt::format("{}.policy", approver), "gce", origin)};
  const auto copy = [&](std::string_view flag, const std::string& key) {
    const std::string value = flags.text(flag);
    if (!value.empty())
      settings.push_back(Setting::from_text(key, value, fmt::format("--{}", flag)));
  };
  const bool without_conf = flags.given("project-id") && !flags.given("gce-config");
  for (const Alias& alias : aliases) {
    if (alias.flag == "gce-config" && without_conf) continue;
    copy(alias.flag, fmt::format("{}.{}", alias.table, alias.key));
  }
  for (const std::string& loop : loops) {
    copy("kubeconfig-qps", fmt::format("loops.{}.qps", loop));
    copy("kubeconfig-burst", fmt::format("loops.{}.burst", loop));
  }
  for (const std::string& assignment : flags.all("set")) {
    auto setting = Setting::from_assignment(assignment);
    if (!setting) return setting.error().during("--set");
    settings.push_back(std::move(*setting));
  }
  return settings;
}

Result<std::string> listen_address(const CommandLine& flags, const std::string& port_flag) {
  const auto port = parse_integer(flags.text(port_flag));
  if (!port || *port < 0 || *port > 65535) {
    return bad_input(fmt::format(R"(--{}: "{}" is not a port)", port_flag, flags.text(port_flag)));
  }
  const std::string host = flags.text("bind-address");
  if (!host.empty() && !IpAddress::parse(host)) {
    return bad_input(fmt::format(R"(--bind-address: "{}" is not an IP address)", host));
  }
  const bool v6 = host.find(':') != std::string::npos;
  return fmt::format("{}:{}", v6 ? '[' + host + ']' : host, *port);
}

}  // namespace

Result<Translation> translate(const CommandLine& flags) {
  Translation out;
  out.run.cluster.kubeconfig = flags.text("kubeconfig");
  out.run.dry_run = flags.on("dry-run");
  ConfigRequest& config = out.run.config;
  Result<void> done = store(config.controllers, chosen_loops(flags));
  if (done) done = store(config.overrides, settings_for(flags, config.controllers));
  if (done) done = store(out.listen, listen_address(flags, "port"));
  std::string second = out.listen;
  if (done && flags.given("metrics-port"))
    done = store(second, listen_address(flags, "metrics-port"));
  if (!done) return done.error();
  if (second != out.listen) {
    config.overrides.insert(config.overrides.begin(),
                            Setting::from_text("http.metrics_listen", second, "--metrics-port"));
  }
  return out;
}

}  // namespace keelson::app::gcp
