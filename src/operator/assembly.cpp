#include "operator/assembly.hpp"

#include "actors/manager/listener.hpp"
#include "model/base/dns_names.hpp"
#include "net/credentials/oidc.hpp"
#include "operator/cli/words.hpp"
#include "operator/webhooks/serving.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::program {
namespace {

using detail::ManagerAccess;

Result<void> check_program(const Operator& program) {
  constexpr std::size_t longest_name = 55;  // The webhooks' Service adds eight.
  const std::string& name = program.name;
  if (!detail::is_dns_label(name) || name.size() > longest_name || name.front() < 'a') {
    return cli::bad_input(fmt::format(
        R"("{}" cannot name an operator: use up to {} lower-case letters, digits and dashes, a letter first)",
        name, longest_name));
  }
  std::set<std::string> defined;
  for (const AnyCrd& crd : program.definitions) {
    if (auto manifest = crd.manifest(); !manifest) return manifest.error();
    if (!defined.insert(definition_name(crd)).second) {
      return cli::bad_input(definition_name(crd) +
                            " is defined twice: give one version the others, with also_serves()");
    }
  }
  return {};
}

ManagerOptions manager_options(const Operator& program, const Settings& settings) {
  ManagerOptions options = program.options;
  options.name = program.name;
  if (!settings.watched.empty()) options.namespaces = settings.watched;
  if (settings.log) options.log = *settings.log;
  options.dry_run = options.dry_run || settings.dry_run;
  ElectionOptions election = options.election.value_or(ElectionOptions{});
  if (election.ns.empty()) election.ns = settings.ns;
  options.election = settings.leader_elect ? std::optional{election} : std::nullopt;
  return options;
}

/// A loop of a version that is not served would wait for ever.
Result<void> check_versions(const Operator& program, const detail::ManagerState& state) {
  for (const AnyCrd& crd : program.definitions) {
    const std::vector<Resource> served = crd.resources();
    for (const auto& informer : detail::CacheAccess::state(state.cache).declared) {
      const Kind& kind = informer->kind();
      const bool open = kind.version.find_first_of("*,") != std::string::npos;
      if (open || !kind.same_objects(served.front().kind) ||
          std::ranges::count(served, kind, &Resource::kind) > 0)
        continue;
      return cli::bad_input(fmt::format("{} is watched in {}, which its definition does not serve",
                                        kind.text(), kind.version));
    }
  }
  return {};
}

/// Each loop may record Events, and write the status of a kind that the operator defines.
void grant_implied_rights(const Operator& program, detail::ManagerState& state) {
  for (const auto& loop : state.loops) {
    const detail::Informer* primary = loop->plan().primary();
    state.rights->grant_events(primary);
    for (const AnyCrd& crd : program.definitions) {
      const Resource stored = crd.resources().front();
      if (primary == nullptr || !stored.kind.same_objects(primary->kind())) continue;
      if (stored.has_subresource("status"))
        state.rights->grant(*primary, {rbac::update, rbac::patch}, "status");
    }
  }
  state.rights->grant_get_where_written();
}

void add_listeners(Manager& manager, const Settings& settings) {
  using enum detail::OperationsRoutes;
  const bool together = settings.metrics_address == settings.probe_address;
  if (!settings.probe_address.empty()) {
    detail::add_listener(manager, settings.probe_address, together ? all : all_but_metrics,
                         "--health-probe-bind-address");
  }
  if (settings.metrics_address.empty() || together) return;
  const std::string flag = "--metrics-bind-address";
  if (!settings.metrics_secure)
    return detail::add_listener(manager, settings.metrics_address, only_metrics, flag);
  const std::filesystem::path& folder = settings.metrics_certificate_folder;
  detail::ServingFiles files;
  if (!folder.empty()) files = {folder / "tls.crt", folder / "tls.key"};
  detail::add_secure_metrics(manager, settings.metrics_address, std::move(files), flag);
}

}  // namespace

Result<Manager> assemble(const Operator& program, const Settings& settings,
                         detail::ManagerState::Server server) {
  if (auto checked = check_program(program); !checked) return checked.error();
  Manager manager = std::visit(
      [&](auto way_in) { return Manager{std::move(way_in), manager_options(program, settings)}; },
      std::move(server));
  detail::ManagerState& state = ManagerAccess::state(manager);
  try {
    if (program.controllers) program.controllers(manager);
  } catch (const std::logic_error& mistake) {
    return cli::bad_input(mistake.what());
  }
  for (const AnyCrd& crd : program.definitions) manager.describe(crd.resources().front());

  Result<void> checked = detail::check_declarations(state);
  if (checked) checked = check_versions(program, state);
  if (!checked) return checked.error();
  grant_implied_rights(program, state);
  if (auto added = add_webhooks(manager, program, settings); !added) return added.error();
  add_listeners(manager, settings);
  if (const auto rights = manager.rights(); !rights) return rights.error();
  return manager;
}

std::string own_namespace(const Settings& settings, const ClusterConfig& cluster) {
  if (!settings.ns.empty()) return settings.ns;
  const Json claims = wire::jwt_claims(cluster.token.data);
  const std::string_view of_account = string_at(claims, "/kubernetes.io/namespace");
  return detail::is_dns_label(of_account) ? std::string{of_account} : cluster.default_namespace;
}

}  // namespace keelson::program
