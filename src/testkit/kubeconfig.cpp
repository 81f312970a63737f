#include "testkit/kubeconfig.hpp"

#include <keelson/text.hpp>

namespace keelson::testkit {
namespace {

void add_material(JsonObject& entry, const std::string& key, const Material& material) {
  if (!material.file.empty()) {
    entry[key] = material.file.string();
  } else if (!material.data.empty()) {
    entry[key + "-data"] = encode_base64(material.data);
  }
}

Json sole_entry(std::string_view key, const JsonObject& entry) {
  JsonArray entries;
  entries.emplace_back(JsonObject{{"name", "test"}, {key, entry}});
  return entries;
}

}  // namespace

std::string kubeconfig_text(const ClusterConfig& config) {
  JsonObject cluster{{"server", config.server}};
  add_material(cluster, "certificate-authority", config.certificate_authority);

  JsonObject user;
  add_material(user, "client-certificate", config.client_certificate);
  add_material(user, "client-key", config.client_key);
  if (!config.token.file.empty()) user["tokenFile"] = config.token.file.string();
  if (!config.token.data.empty()) user["token"] = config.token.data;

  const JsonObject context{
      {"cluster", "test"}, {"user", "test"}, {"namespace", config.default_namespace}};
  return to_text(JsonObject{{"apiVersion", "v1"},
                            {"kind", "Config"},
                            {"current-context", "test"},
                            {"clusters", sole_entry("cluster", cluster)},
                            {"users", sole_entry("user", user)},
                            {"contexts", sole_entry("context", context)}});
}

}  // namespace keelson::testkit
