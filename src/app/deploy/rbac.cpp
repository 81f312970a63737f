#include "app/deploy/rbac.hpp"

#include <keelson/kinds/core.hpp>

#include <map>
#include <set>

namespace keelson::app::deploy {
namespace {

constexpr const char* rbac_group = "rbac.authorization.k8s.io";

struct PolicyRule {
  std::vector<std::string> api_groups;
  std::vector<std::string> resources;
  std::vector<std::string> resource_names;
  std::vector<std::string> verbs;
};
BOOST_DESCRIBE_STRUCT(PolicyRule, (), (api_groups, resources, resource_names, verbs))

struct RuleTarget {
  std::string group;
  std::string resource;
  std::set<std::string> names;
  auto operator<=>(const RuleTarget&) const = default;
};

/// One role's verbs. Their order depends on neither the loops' nor that of their declarations.
using Grants = std::map<RuleTarget, std::set<Verb>>;

std::vector<PolicyRule> rules_for(const Grants& grants) {
  std::vector<PolicyRule> rules;
  for (const auto& [target, verbs] : grants) {
    PolicyRule& rule = rules.emplace_back(
        PolicyRule{{target.group}, {target.resource}, {target.names.begin(), target.names.end()}});
    for (const Verb verb : verbs) rule.verbs.emplace_back(spelling_of(verb));
  }
  return rules;
}

JsonObject rbac_object(const std::string& kind, const ObjectMeta& metadata) {
  return {{"apiVersion", std::string{rbac_group} + "/v1"},
          {"kind", kind},
          {"metadata", to_json(metadata)}};
}

}  // namespace

std::vector<Json> rbac_objects(const Installation& installation) {
  std::map<std::string, Grants> by_namespace;
  for (const Right& right : installation.rights) {
    by_namespace[right.place.ns][{right.group, right.resource, right.names}].insert(
        right.verbs.begin(), right.verbs.end());
  }

  // Installations in one namespace share the account, so it has no labels of theirs.
  std::vector<Json> objects{
      to_json(ServiceAccount{.metadata = {.name = account_name, .ns = installation.ns}})};
  for (const auto& [ns, grants] : by_namespace) {
    const std::string kind = ns.empty() ? "ClusterRole" : "Role";
    const ObjectMeta metadata{
        .name = installation.full_name(), .ns = ns, .labels = installation.labels()};
    JsonObject role = rbac_object(kind, metadata);
    role["rules"] = to_json(rules_for(grants));
    objects.emplace_back(std::move(role));

    JsonObject binding = rbac_object(kind + "Binding", metadata);
    binding["roleRef"] =
        JsonObject{{"apiGroup", rbac_group}, {"kind", kind}, {"name", metadata.name}};
    binding["subjects"].emplace_array().emplace_back(JsonObject{
        {"kind", "ServiceAccount"}, {"name", account_name}, {"namespace", installation.ns}});
    objects.emplace_back(std::move(binding));
  }
  return objects;
}

}  // namespace keelson::app::deploy
