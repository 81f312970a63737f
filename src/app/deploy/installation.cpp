#include "app/deploy/installation.hpp"

#include <fmt/format.h>

#include "app/config/toml.hpp"
#include "app/run/run_loops.hpp"
#include "loops/common/digest.hpp"

namespace keelson::app::deploy {
namespace {

std::string name_from_loops(const Configuration& configuration) {
  std::vector<std::string> names;
  for (const ConfiguredLoop* loop : configuration.loops()) names.emplace_back(loop->name());
  if (names.size() == 1) return "keelson-" + names.front();
  return fmt::format("keelson-{:.8}", loops::sha256_hex(join(names, ",")));
}

/// A Lease that the user named is shared on purpose, as with a controller that is being replaced.
/// The defaults, which a copy of config.toml spells out, are no such choice.
ElectionOptions own_election(const Configuration& configuration, const Installation& installation) {
  const ElectionOptions usual = RuntimeSettings{}.election;
  ElectionOptions election = configuration.runtime().election;
  const bool named = election.name != usual.name;
  const bool placed =
      named ? configuration.table("election").given("namespace") : election.ns != usual.ns;
  if (!named) election.name = installation.full_name();
  if (!placed) election.ns = installation.ns;
  return election;
}

/// Nothing if the address turns the listener off, or leaves its port to chance.
Result<std::optional<std::uint16_t>> fixed_port(const Keys& http, std::string_view key,
                                                std::string_view address) {
  constexpr std::int64_t first_unprivileged = 1024;
  const auto port = parse_integer(address.substr(address.rfind(':') + 1));
  if (!port || *port == 0) return std::nullopt;
  if (*port < first_unprivileged) {
    return http.invalid(key, "the Pods do not run as root, so use a port from 1024 up");
  }
  return static_cast<std::uint16_t>(*port);
}

Result<void> choose_ports(const Configuration& configuration, Installation& installation) {
  constexpr std::uint16_t usual_port = 8080;
  const Keys& http = configuration.table("http");
  const auto first = fixed_port(http, "listen", configuration.runtime().manager.listen);
  if (!first) return first.error();
  const auto second = fixed_port(http, "metrics_listen", configuration.runtime().metrics_listen);
  if (!second) return second.error();
  installation.port = first->value_or(usual_port);
  if (*second != installation.port) installation.metrics_port = *second;
  if (installation.metrics_secure && !installation.metrics_port)
    return http.invalid("metrics_listen", "secure metrics need a fixed port of their own");
  return {};
}

Result<void> check_replicas(const Keys& keys, const ElectionOptions& election,
                            const Installation& installation) {
  if (!installation.elects && installation.replicas > 1) {
    return keys.invalid("enabled", "several replicas need an election, or all would do the work");
  }
  if (installation.elects && !election.identity.empty()) {
    return keys.invalid("identity", "Pods that share an identity would all lead: leave it empty");
  }
  return {};
}

/// A table's given keys, with each file moved into the Secret.
Result<JsonObject> table_in_pod(const Keys& keys, Installation& installation) {
  JsonObject table;
  for (const KeyRule& rule : keys.rules()) {
    if (!rule.given) continue;
    auto value = rule.given->as(rule.type);
    if (!value) return keys.invalid(rule.name, value.error().text());
    if (rule.type == ValueType::path && *value != "") {
      const std::string loop = keys.table().substr(keys.table().find('.') + 1);
      const std::string entry = loop + '.' + rule.name;
      installation.files.emplace(entry, std::string{value->get_string()});
      *value = fmt::format("{}/{}", files_folder, entry);
    }
    table[rule.name] = std::move(*value);
  }
  return table;
}

Result<void> write_config(const Configuration& configuration, const ElectionOptions& election,
                          Installation& installation) {
  ConfigTables tables;
  for (const Keys* keys : configuration.tables_in_use()) {
    if (auto made = store(tables[keys->table()], table_in_pod(*keys, installation)); !made) {
      return made;
    }
  }
  // The kubelet probes the Pod's own address, never its loopback.
  JsonObject& http = tables["http"];
  http["listen"] = fmt::format(":{}", installation.port);
  http.erase("metrics_listen");
  if (const auto port = installation.metrics_port)
    http["metrics_listen"] = fmt::format(":{}", *port);
  if (installation.elects) {
    tables["election"]["namespace"] = election.ns;
    tables["election"]["name"] = election.name;
  }
  std::erase_if(tables, [](const auto& table) {
    return table.second.empty() && !table.first.starts_with("loops.");
  });
  installation.config = to_toml(tables);
  return {};
}

}  // namespace

Labels Installation::labels() const {
  return {{"app.kubernetes.io/name", "keelson"}, {"app.kubernetes.io/instance", name}};
}

Result<Installation> plan_installation(const Configuration& configuration, const Wishes& wishes) {
  const RuntimeSettings& runtime = configuration.runtime();
  Installation installation{
      .name = wishes.name.empty() ? name_from_loops(configuration) : wishes.name,
      .ns = wishes.ns.empty() ? runtime.election.ns : wishes.ns,
      .image = wishes.image,
      .replicas = wishes.replicas.value_or(runtime.elect ? 2 : 1),
      .elects = runtime.elect,
      .grace_period = runtime.manager.grace_period,
      .metrics_secure = runtime.metrics_secure,
      .scheduling = wishes.scheduling};
  const ElectionOptions election = own_election(configuration, installation);

  Result<void> done = check_replicas(configuration.table("election"), election, installation);
  if (done) done = choose_ports(configuration, installation);
  if (done) done = write_config(configuration, election, installation);
  if (done) done = store(installation.rights, rights_of_loops(configuration));
  if (!done) return done.error();

  if (installation.elects) {
    // So that `keelson run` also works under this account with the user's own configuration.
    ElectionOptions by_hand = election;
    by_hand.name = runtime.election.name;
    for (const ElectionOptions& one : {election, by_hand})
      std::ranges::move(rbac::for_election(one), std::back_inserter(installation.rights));
  }
  return installation;
}

}  // namespace keelson::app::deploy
