#include "operator/settings.hpp"

#include "operator/cli/go_flags.hpp"
#include "operator/cli/words.hpp"
#include "operator/flag_values.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::program {
namespace {

using detail::FlagAccess;
using Words = std::vector<std::string>;
using Text = Flag<std::string>;

/// kubebuilder's names and defaults, where it has the flag.
struct StandardFlags {
  Text ns{"namespace", "", "Its own, for its Lease and certificate (-n)"};
  Flag<Words> watched{"watch-namespaces", {}, "Confine it to these namespaces"};
  Text log_level{"log-level", "info", "debug, info, warning, error or off"};
  Text log_format{"log-format", "text", "text or json"};
  Flag<bool> dry_run{"dry-run", false, "Change nothing, and log each write as a diff"};
  Flag<Duration> lifetime{"webhook-cert-lifetime", std::chrono::days{365},
                          "Of the certificates that it issues itself"};
  Flag<bool> metrics_secure{"metrics-secure", false,
                            "Serve /metrics over TLS, to bearer tokens that may get it"};

  Text kubeconfig{"kubeconfig", "", "Otherwise KUBECONFIG, ~/.kube/config or the Pod's account"};
  Text context{"context", "", "The kubeconfig's context to use"};
  Flag<bool> leader_elect{"leader-elect", false, "Work only while holding the Lease"};
  Text metrics{"metrics-bind-address", "0", "For /metrics, such as :8080; 0 is off"};
  Text metrics_certificates{"metrics-cert-path", "",
                            "A folder with tls.crt and tls.key; otherwise it signs its own"};
  Text probes{"health-probe-bind-address", fmt::format(":{}", probe_port),
              "For /healthz and /readyz; 0 is off"};
  Text webhooks{"webhook-bind-address", fmt::format(":{}", webhook_port),
                "For its webhooks, if it has any; 0 is off"};
  Text certificates{"webhook-cert-path", "",
                    "A folder with tls.crt and tls.key; otherwise it issues its own"};

  Text image{"image", "", "Built from the program's Containerfile"};
  Flag<int> replicas{"replicas", 2, "How many Pods"};
  Flag<Words> tolerations{"toleration", {}, SchedulingFlags::tolerations_help};
  Flag<Words> node_selector{"node-selector", {}, SchedulingFlags::node_selector_help};
  Text priority_class{"priority-class", "", SchedulingFlags::priority_class_help};
  Flag<bool> cert_manager{"cert-manager", false,
                          "Have cert-manager issue the webhooks' certificate"};
  Text webhook_url{"webhook-url", "", "Where the API server reaches a program outside the cluster"};
  Text only{"only", "", "crds or rbac"};

  /// `manifests` passes these on to the Pods, as it does the program's own.
  [[nodiscard]] std::vector<AnyFlag> shared() const {
    return {watched, log_level, log_format, dry_run, lifetime, metrics_secure};
  }
  [[nodiscard]] std::vector<AnyFlag> only_for(Command command) const {
    if (command == Command::manifests)
      return {ns,           image,       replicas, tolerations, node_selector, priority_class,
              cert_manager, webhook_url, only};
    return {kubeconfig,           context, ns,       leader_elect, metrics,
            metrics_certificates, probes,  webhooks, certificates};
  }
  [[nodiscard]] std::vector<AnyFlag> with_own(const Operator& program, Command command) const {
    std::vector<AnyFlag> all = only_for(command);
    std::ranges::copy(shared(), std::back_inserter(all));
    std::ranges::copy(program.flags, std::back_inserter(all));
    return all;
  }
};

const std::string& name_of(const AnyFlag& flag) { return FlagAccess::state(flag).name; }

Result<void> check_own_flags(const Operator& program, const StandardFlags& standard) {
  std::set<std::string> taken{"n", "h", "help"};
  for (const Command command : {Command::run, Command::manifests}) {
    for (const AnyFlag& flag : standard.with_own({}, command)) taken.insert(name_of(flag));
  }
  for (const AnyFlag& flag : program.flags) {
    if (auto name = cli::parse_dns_label(name_of(flag), "a flag"); !name) return name.error();
    if (!taken.insert(name_of(flag)).second)
      return cli::bad_input("there is a flag --" + name_of(flag) + " already");
  }
  return {};
}

template <class T, class Parse>
Result<void> read_flag(T& target, const Text& flag, Parse parse) {
  const auto read = cli::store(target, parse(*flag));
  return read ? read : read.error().during("--" + name_of(flag));
}

/// Empty if it is off.
Result<std::string> parse_address(const std::string& text) {
  if (text == "0" || text.empty()) return std::string{};
  const std::size_t colon = text.rfind(':');
  const auto port = cli::parse_integer(colon == std::string::npos ? "" : text.substr(colon + 1));
  if (port && std::in_range<std::uint16_t>(*port)) return text;
  return cli::bad_input(fmt::format(R"(expected HOST:PORT, :PORT or 0, found "{}")", text));
}

Result<std::string> parse_webhook_url(std::string text) {
  while (text.ends_with('/')) text.pop_back();
  const auto url = Url::parse(text);
  if (url && url->scheme == "https" && url->query.empty() && !url->has_credentials()) return text;
  return cli::bad_input("expected a URL such as https://host:9443");
}

Result<void> read_logging(Settings& settings, const StandardFlags& flags) {
  LogLevel level{};
  LogFormat format{};
  auto read = read_flag(level, flags.log_level, [](const std::string& text) {
    return cli::choose(text, cli::log_levels());
  });
  if (!read) return read;
  read = read_flag(format, flags.log_format,
                   [](const std::string& text) { return cli::choose(text, cli::log_formats()); });
  if (level != LogLevel::info || format != LogFormat::text) settings.log = Logger{format, level};
  return read;
}

Result<void> read_run_flags(Settings& settings, const StandardFlags& flags) {
  settings.cluster = {
      .kubeconfig = *flags.kubeconfig, .context = *flags.context, .pod_namespace = true};
  settings.leader_elect = *flags.leader_elect;
  settings.certificate_folder = *flags.certificates;
  Result<void> read = read_flag(settings.metrics_address, flags.metrics, parse_address);
  if (read) read = read_flag(settings.probe_address, flags.probes, parse_address);
  if (read) read = read_flag(settings.webhook_address, flags.webhooks, parse_address);
  if (!read) return read;
  settings.metrics_certificate_folder = *flags.metrics_certificates;
  if (!settings.metrics_secure && !settings.metrics_certificate_folder.empty())
    return cli::bad_input("--metrics-cert-path is used only with --metrics-secure");
  if (settings.metrics_secure && !settings.metrics_address.empty() &&
      settings.metrics_address == settings.probe_address)
    return cli::bad_input("--metrics-secure needs an address apart from the probes'");
  return {};
}

Result<void> read_manifests_flags(Settings& settings, const StandardFlags& flags) {
  if (settings.ns.empty()) settings.ns = "default";
  settings.leader_elect = true;
  settings.metrics_address = fmt::format(":{}", metrics_port);
  settings.replicas = *flags.replicas;
  settings.cert_manager = *flags.cert_manager;
  if (settings.replicas < 1) return cli::bad_input("expected 1 or more").during("--replicas");
  if (settings.cert_manager && !flags.webhook_url->empty())
    return cli::bad_input("--cert-manager is for Pods, and --webhook-url for a program outside");
  Result<void> read = cli::store(
      settings.scheduling,
      parse_scheduling({*flags.tolerations, *flags.node_selector, *flags.priority_class}));
  if (read && !flags.image->empty())
    read = read_flag(settings.image, flags.image, cli::parse_image);
  if (read && !flags.webhook_url->empty())
    read = read_flag(settings.webhook_url, flags.webhook_url, parse_webhook_url);
  if (!read || flags.only->empty()) return read;
  return read_flag(settings.part, flags.only, [](const std::string& text) {
    return cli::choose<Part>(text, {{"crds", Part::crds}, {"rbac", Part::rbac}});
  });
}

Result<void> read_standard_flags(Settings& settings, const StandardFlags& flags) {
  settings.dry_run = *flags.dry_run;
  settings.metrics_secure = *flags.metrics_secure;
  settings.watched = *flags.watched;
  settings.certificate_lifetime = *flags.lifetime;
  if (settings.certificate_lifetime < std::chrono::seconds{10})
    return cli::bad_input("expected 10s or more").during("--" + name_of(flags.lifetime));
  for (const std::string& ns : settings.watched) {
    if (auto name = cli::parse_namespace(ns); !name)
      return name.error().during("--" + name_of(flags.watched));
  }
  Result<void> read = read_logging(settings, flags);
  if (read && !flags.ns->empty()) read = read_flag(settings.ns, flags.ns, cli::parse_namespace);
  if (!read) return read;
  return settings.command == Command::run ? read_run_flags(settings, flags)
                                          : read_manifests_flags(settings, flags);
}

}  // namespace

Result<Settings> read_settings(const Operator& program, Words arguments) {
  const StandardFlags standard;
  if (auto checked = check_own_flags(program, standard); !checked) return checked.error();
  Settings settings;
  if (!arguments.empty() && !arguments.front().starts_with('-')) {
    if (arguments.front() != "manifests") {
      return cli::bad_input(
          fmt::format(R"(unknown command "{}"; the only one is manifests)", arguments.front()));
    }
    settings.command = Command::manifests;
    arguments.erase(arguments.begin());
  }

  const std::vector<AnyFlag> flags = standard.with_own(program, settings.command);
  using Type = cli::GoFlag::Type;
  std::vector<cli::GoFlag> known{{"help", Type::boolean}, {"h", Type::boolean}, {"n"}};
  for (const AnyFlag& flag : flags) {
    detail::FlagState& state = FlagAccess::state(flag);
    state.parsed.reset();
    known.push_back({state.name, is_switch(state) ? Type::boolean : Type::value});
  }
  const auto given = cli::parse_go_flags(arguments, known);
  if (!given) return given.error();

  const std::vector<AnyFlag> not_for_pods = standard.only_for(settings.command);
  for (const auto& [spelling, value] : *given) {
    const std::string name{spelling == "n" ? "namespace" : spelling};
    const auto flag = std::ranges::find(flags, name, name_of);
    if (flag == flags.end()) {
      settings.help = true;
    } else if (auto taken = take_value(FlagAccess::state(*flag), value); !taken) {
      return taken.error().during("--" + name);
    } else if (std::ranges::count(not_for_pods, name, name_of) == 0) {
      settings.pod_arguments.push_back(fmt::format("--{}={}", name, value));
    }
  }
  for (const AnyFlag& flag : flags) {
    detail::FlagState& state = FlagAccess::state(flag);
    if (!state.parsed) state.parsed = state.fallback;
  }
  if (auto read = read_standard_flags(settings, standard); !read) return read.error();
  return settings;
}

std::string usage_text(const Operator& program, Command command) {
  const std::string opening =
      command == Command::run
          ? fmt::format(
                "Usage: {0} [FLAG...]            run until SIGTERM or SIGINT\n"
                "       {0} manifests [FLAG...]  print what deploys it; see manifests --help\n",
                program.name)
          : fmt::format("Usage: {} manifests [FLAG...] | kubectl apply -f -\n", program.name);
  return opening + '\n' + flag_table(StandardFlags{}.with_own(program, command));
}

}  // namespace keelson::program
