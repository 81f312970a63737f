#include "app/deploy/monitoring.hpp"

#include <keelson/api/rbac_v1.hpp>
#include <keelson/kinds/core.hpp>

#include <fmt/format.h>

#include "loops/common/digest.hpp"

namespace keelson::app::deploy {
namespace {

namespace rbac_api = api::rbac_v1;

ObjectMeta named(const Installation& installation, std::string name) {
  return {.name = std::move(name), .ns = installation.ns, .labels = installation.labels()};
}

ObjectMeta reader_role(const Installation& installation) {
  return {.name = installation.full_name() + "-metrics-reader", .labels = installation.labels()};
}

std::string metrics_port_name(const Installation& installation) {
  return installation.metrics_port ? "metrics" : "http";
}

/// A Service's name begins with a letter and has at most 63 characters.
std::string service_name(const std::string& installation) {
  constexpr std::size_t longest = 55;
  if (installation.size() <= longest && installation.front() >= 'a')
    return installation + "-metrics";
  return fmt::format("keelson-{:.8}-metrics", loops::sha256_hex(installation));
}

/// A PodMonitor can show only a token that is in a Secret.
std::vector<Json> scraper_objects(const Installation& installation, const ObjectMeta& account) {
  Secret token{.metadata = account};
  token.metadata.annotations = {{"kubernetes.io/service-account.name", account.name}};
  token.type = "kubernetes.io/service-account-token";
  rbac_api::ClusterRoleBinding binding{.metadata = reader_role(installation)};
  binding.subjects = {{.kind = "ServiceAccount", .name = account.name, .ns = account.ns}};
  binding.role_ref = {.api_group = "rbac.authorization.k8s.io",
                      .kind = "ClusterRole",
                      .name = binding.metadata.name};
  return {to_json(ServiceAccount{.metadata = account}), to_json(token), to_json(binding)};
}

}  // namespace

std::vector<Json> metrics_objects(const Installation& installation) {
  Service service{.metadata = named(installation, service_name(installation.name))};
  service.spec.selector = installation.labels();
  service.spec.ports = {{.name = "metrics",
                         .port = installation.metrics_port.value_or(installation.port),
                         .target_port = metrics_port_name(installation)}};
  std::vector<Json> objects;
  objects.push_back(to_json(service));
  if (installation.metrics_secure) {
    rbac_api::ClusterRole readers{.metadata = reader_role(installation)};
    readers.rules = {{.verbs = {"get"}, .non_resource_urls = {"/metrics"}}};
    objects.push_back(to_json(readers));
  }
  return objects;
}

std::vector<Json> pod_monitor_objects(const Installation& installation) {
  std::vector<Json> objects;
  JsonObject endpoint{{"port", metrics_port_name(installation)}};
  if (installation.metrics_secure) {
    const ObjectMeta account = named(installation, installation.name + "-scraper");
    objects = scraper_objects(installation, account);
    endpoint["scheme"] = "https";
    endpoint["authorization"].emplace_object()["credentials"] =
        JsonObject{{"name", account.name}, {"key", "token"}};
    // Prometheus dials each Pod's address, which no certificate names.
    endpoint["tlsConfig"].emplace_object()["insecureSkipVerify"] = true;
  }
  // That label makes the job "keelson", which the alerts and the dashboard look for.
  JsonObject spec{{"jobLabel", "app.kubernetes.io/name"},
                  {"selector", to_json(LabelSelector{.match_labels = installation.labels()})}};
  spec["podMetricsEndpoints"].emplace_array().emplace_back(std::move(endpoint));
  objects.emplace_back(JsonObject{{"apiVersion", "monitoring.coreos.com/v1"},
                                  {"kind", "PodMonitor"},
                                  {"metadata", to_json(named(installation, installation.name))},
                                  {"spec", std::move(spec)}});
  return objects;
}

}  // namespace keelson::app::deploy
