#include "app/gcp/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace keelson::app::gcp {
namespace {

constexpr GoFlag valued(std::string_view name, std::string_view fallback = {},
                        std::string_view help = {}) {
  return {.name = name, .type = GoFlag::Type::value, .fallback = fallback, .help = help};
}

constexpr GoFlag switched(std::string_view name, std::string_view fallback = {},
                          std::string_view help = {}) {
  return {.name = name, .type = GoFlag::Type::boolean, .fallback = fallback, .help = help};
}

constexpr auto known_flags = std::to_array<GoFlag>({
    valued("kubeconfig", "", "Without it, the Pod's service account"),
    valued("kubeconfig-qps", "100", "Each loop's requests a second to the API server"),
    valued("kubeconfig-burst", "200", "And how many it may send at once"),
    valued("controllers", "*", "The loops to run: NAME, -NAME, and * for the rest"),
    valued("port", "8089", "Serves /metrics and /healthz"),
    valued("metrics-port", "", "A second port, for /metrics alone"),
    valued("bind-address", "", "The IP address of both; without it, every interface"),
    valued("gce-config", "/etc/gce.conf", "Gives project-id, token-url and token-body"),
    valued("gce-api-endpoint-override", "", "Compute's base URL"),
    valued("cluster-signing-gke-kubeconfig", "", "Says where the signing service is"),
    switched("csr-validate-cluster-membership", "true", "An attested VM must be in the cluster"),
    switched("csr-allow-legacy-kubelet", "true", "Approve the shared user \"kubelet\""),
    switched("csr-use-gce-instance-list-referrers", "false", "Try the VM's referrers first"),
    switched("clearStalePodsOnNodeRegistration", "false", "Delete a replaced VM's Pods too"),
    switched("direct-path", "false", "Run service-account-verifier and node-syncer"),
    switched("delay-direct-path-gsa-remove", "false", "Keep a deleted Pod's account 10 minutes"),
    valued("hms-authorize-sa-mapping-url", "", "For service-account-verifier"),
    valued("hms-sync-node-url", "", "For node-syncer"),
    switched("leader-elect", "true", "Run loops only while holding the Lease"),
    valued("leader-elect-lease-duration", "15s", "How long others wait after a renewal"),
    valued("leader-elect-renew-deadline", "10s", "How long the leader writes without one"),
    valued("leader-elect-retry-period", "2s", "How often the Lease is renewed"),
    valued("v", "0", "From 4 up, log at debug level"),
    valued("project-id", "", "Instead of gce.conf's"),
    valued("cluster-name", "", "Instead of the VM's metadata"),
    valued("cluster-location", "", "Likewise"),
    valued("gke-api-endpoint", "", "Likewise: the Container API's base URL"),
    valued("metadata-host", "", "Instead of $GCE_METADATA_HOST"),
    valued("set", "", "KEY=VALUE: any key of config.toml"),
    switched("dry-run", "false", "Log each write instead of making it"),
    switched("version", "false", "Print the version"),
    switched("help", "false", "Print this"),
    switched("h"),
    valued("csr-gce-list-referrers-initial-interval"),
    valued("csr-gce-list-referrers-retry-count"),
    valued("leader-elect-resource-lock"),
    valued("leader-elect-resource-name"),
    valued("leader-elect-resource-namespace"),
    // klog's.
    switched("add-dir-header"),
    switched("alsologtostderr"),
    valued("log-backtrace-at"),
    valued("log-dir"),
    valued("log-file"),
    valued("log-file-max-size"),
    valued("log-flush-frequency"),
    switched("logtostderr"),
    switched("one-output"),
    switched("skip-headers"),
    switched("skip-log-headers"),
    valued("stderrthreshold"),
    valued("vmodule"),
});

}  // namespace

Result<CommandLine> CommandLine::parse(std::span<const std::string> arguments) {
  auto flags = parse_go_flags(arguments, known_flags);
  if (!flags) return flags.error();
  return CommandLine{std::move(*flags)};
}

std::string CommandLine::describe() {
  std::string lines;
  for (const GoFlag& flag : known_flags) {
    if (flag.help.empty()) continue;
    const std::string_view value = flag.fallback.empty() ? "..." : flag.fallback;
    lines += fmt::format("  {:<46}{}\n", fmt::format("--{}={}", flag.name, value), flag.help);
  }
  return lines;
}

std::vector<std::string> CommandLine::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const GivenFlag& flag : flags_) {
    if (flag.name == name) values.push_back(flag.value);
  }
  return values;
}

std::string CommandLine::text(std::string_view name) const {
  if (auto values = all(name); !values.empty()) return std::move(values.back());
  const auto* const flag = std::ranges::find(known_flags, name, &GoFlag::name);
  return flag == known_flags.end() ? "" : std::string{flag->fallback};
}

}  // namespace keelson::app::gcp
