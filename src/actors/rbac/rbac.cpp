#include <keelson/kinds/core.hpp>
#include <keelson/rbac.hpp>

#include <array>
#include <map>

namespace keelson::rbac {
namespace {

constexpr const char* rbac_group = "rbac.authorization.k8s.io";

/// Unlike upstream's, it names the verbs last, which reads better.
struct PrintedRule {
  std::vector<std::string> api_groups;
  std::vector<std::string> resources;
  std::vector<std::string> resource_names;
  std::vector<std::string> verbs;
};
BOOST_DESCRIBE_STRUCT(PrintedRule, (), (api_groups, resources, resource_names, verbs))

struct RuleTarget {
  std::string group;
  std::string resource;
  std::set<std::string> names;
  auto operator<=>(const RuleTarget&) const = default;
};

/// One role's verbs.
using Grants = std::map<RuleTarget, Verbs>;

std::vector<PrintedRule> rules_for(const Grants& grants) {
  std::vector<PrintedRule> rules;
  for (const auto& [target, verbs] : grants) {
    PrintedRule& rule = rules.emplace_back(
        PrintedRule{{target.group}, {target.resource}, {target.names.begin(), target.names.end()}});
    for (const Verb verb : verbs) rule.verbs.emplace_back(to_string(verb));
  }
  return rules;
}

JsonObject rbac_object(const std::string& kind, const ObjectMeta& metadata) {
  return {{"apiVersion", std::string{rbac_group} + "/v1"},
          {"kind", kind},
          {"metadata", to_json(metadata)}};
}

}  // namespace

std::string_view to_string(Verb verb) {
  static constexpr auto spellings = std::to_array<std::string_view>(
      {"get", "list", "watch", "create", "update", "patch", "delete", "approve", "sign",
       "deletecollection", "attest", "bind", "escalate", "impersonate", "use"});
  return spellings.at(static_cast<std::size_t>(verb));
}

Rights for_election(const ElectionOptions& election) {
  const std::string group = "coordination.k8s.io";
  const std::vector<std::string> own = lease_names(election);
  const std::set<std::string> names{own.begin(), own.end()};
  if (election.shards == 1) {
    return {{group, "leases", {create}, {}, election.ns},
            {group, "leases", {get, list, watch, update}, names, election.ns}};
  }
  // Replicas find each other's Leases by a label, and RBAC cannot confine that to names.
  return {{group, "leases", {list, watch, create}, {}, election.ns},
          {group, "leases", {get, update, remove}, names, election.ns}};
}

std::vector<Json> objects_for(const Rights& rights, const Key& account, const ObjectMeta& role) {
  std::map<std::string, Grants> by_namespace;
  for (const Right& right : rights) {
    if (right.verbs.empty()) continue;
    by_namespace[right.ns][{right.group, right.resource, right.names}].insert(right.verbs.begin(),
                                                                              right.verbs.end());
  }

  // Several installations may share the account, so it has no labels of theirs.
  std::vector<Json> objects{
      to_json(ServiceAccount{.metadata = {.name = account.name, .ns = account.ns}})};
  for (const auto& [ns, grants] : by_namespace) {
    const std::string kind = ns.empty() ? "ClusterRole" : "Role";
    const ObjectMeta metadata{.name = role.name, .ns = ns, .labels = role.labels};
    JsonObject rules = rbac_object(kind, metadata);
    rules["rules"] = to_json(rules_for(grants));
    objects.emplace_back(std::move(rules));

    JsonObject binding = rbac_object(kind + "Binding", metadata);
    binding["roleRef"] = JsonObject{{"apiGroup", rbac_group}, {"kind", kind}, {"name", role.name}};
    binding["subjects"].emplace_array().emplace_back(
        JsonObject{{"kind", "ServiceAccount"}, {"name", account.name}, {"namespace", account.ns}});
    objects.emplace_back(std::move(binding));
  }
  return objects;
}

}  // namespace keelson::rbac
