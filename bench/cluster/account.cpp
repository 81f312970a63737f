#include "bench/cluster/account.hpp"

#include <keelson/text.hpp>

#include "bench/cluster/csr_load.hpp"

namespace keelson::bench {
namespace {

using Words = std::vector<std::string>;

struct PolicyRule {
  Words api_groups;
  Words resources;
  Words verbs;
  Words resource_names;
};
BOOST_DESCRIBE_STRUCT(PolicyRule, (), (api_groups, resources, verbs, resource_names))

std::vector<PolicyRule> rules_for(const Words& requests) {
  const Words group{"certificates.k8s.io"};
  const std::string resource = "certificatesigningrequests";
  return {{group, {resource}, {"get", "list", "watch"}},
          {group, {resource + "/approval", resource + "/status"}, {"update", "patch"}, requests},
          {group, {"signers"}, {"approve", "sign"}, {std::string{kubelet_signer}}},
          {{"authorization.k8s.io"}, {"subjectaccessreviews"}, {"create"}}};
}

void create_claimed(Driver& driver, const Kind& kind, const std::string& ns, JsonObject object) {
  object["apiVersion"] = kind.api_version();
  object["kind"] = kind.name;
  object["metadata"] =
      to_json(ObjectMeta{.name = driver.name(), .ns = ns, .labels = driver.claim(kind, ns)});
  driver.call(driver.client().create(Object{std::move(object)}));
}

Json only(JsonObject element) {
  JsonArray list;
  list.emplace_back(std::move(element));
  return list;
}

/// The same way to the same server, as the holder of `token`.
std::string kubeconfig_with(const ClusterConfig& cluster, std::string_view token) {
  JsonObject way{{"server", cluster.server},
                 {"tls-server-name", cluster.tls_server_name},
                 {"proxy-url", cluster.proxy_url},
                 {"insecure-skip-tls-verify", cluster.insecure_skip_tls_verify}};
  const Material& authority = cluster.certificate_authority;
  if (!authority.file.empty()) {
    way["certificate-authority"] = std::filesystem::absolute(authority.file).string();
  } else if (!authority.data.empty()) {
    way["certificate-authority-data"] = encode_base64(authority.data);
  }
  JsonObject user;
  user["token"] = token;
  const JsonObject context{{"cluster", "bench"}, {"user", "bench"}};
  return to_text(JsonObject{{"apiVersion", "v1"},
                            {"kind", "Config"},
                            {"current-context", "bench"},
                            {"clusters", only({{"name", "bench"}, {"cluster", way}})},
                            {"users", only({{"name", "bench"}, {"user", user}})},
                            {"contexts", only({{"name", "bench"}, {"context", context}})}});
}

}  // namespace

ConfinedAccount::ConfinedAccount(Driver& driver, const ClusterConfig& cluster,
                                 const std::vector<std::string>& requests) {
  const Kind account{"v1", "ServiceAccount"};
  const Kind role{"rbac.authorization.k8s.io/v1", "ClusterRole"};
  const Key key{cluster.default_namespace, driver.name()};

  create_claimed(driver, account, key.ns, {});
  create_claimed(driver, role, "", {{"rules", to_json(rules_for(requests))}});
  create_claimed(
      driver, {role.api_version(), "ClusterRoleBinding"}, "",
      {{"roleRef", JsonObject{{"apiGroup", role.group}, {"kind", role.name}, {"name", key.name}}},
       {"subjects", only({{"kind", account.name}, {"namespace", key.ns}, {"name", key.name}})}});

  const JsonObject request{{"apiVersion", "authentication.k8s.io/v1"}, {"kind", "TokenRequest"}};
  const Object granted =
      driver.call(driver.client().post(account, key, request, {.subresource = "token"}));
  folder_.write(kubeconfig().filename(),
                kubeconfig_with(cluster, string_at(granted.json, "/status/token")));
}

}  // namespace keelson::bench
