#include "testkit/simulated/discovery.hpp"

#include <keelson/text.hpp>

#include <algorithm>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

struct GroupVersion {
  std::string name;
  std::string api_version;
  std::vector<const Resource*> resources;
};
/// Each group's versions, the preferred one first.
using Groups = std::map<std::string, std::vector<GroupVersion>>;

Groups groups_of(const Storage& storage) {
  Groups groups;
  for (const auto& [kind, table] : storage.tables()) {
    auto& versions = groups[kind.group];
    for (const Resource& resource : table.versions) {
      auto at = std::ranges::find(versions, resource.kind.version, &GroupVersion::name);
      if (at == versions.end()) {
        at = versions.insert(at, {resource.kind.version, resource.kind.api_version(), {}});
      }
      at->resources.push_back(&resource);
    }
  }
  return groups;
}

std::string singular_of(const Resource& resource) {
  return resource.singular.empty() ? lower_case(resource.kind.name) : resource.singular;
}

JsonArray verbs_of(const Resource& resource) {
  if (!resource.verbs.empty()) return to_json(resource.verbs).as_array();
  return {"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"};
}

JsonArray subresource_verbs() { return {"get", "patch", "update"}; }

JsonObject aggregated_resource(const Resource& resource) {
  const JsonObject kind{{"group", ""}, {"version", ""}, {"kind", resource.kind.name}};
  JsonArray subresources;
  for (const std::string& name : resource.subresources) {
    subresources.emplace_back(
        JsonObject{{"subresource", name}, {"responseKind", kind}, {"verbs", subresource_verbs()}});
  }
  return {{"resource", resource.plural},
          {"responseKind", kind},
          {"scope", resource.namespaced ? "Namespaced" : "Cluster"},
          {"singularResource", singular_of(resource)},
          {"verbs", verbs_of(resource)},
          {"shortNames", to_json(resource.short_names)},
          {"subresources", subresources}};
}

HttpResponse aggregated_list(const Groups& groups, const DiscoverySettings& settings, bool core) {
  JsonArray items;
  for (const auto& [group, versions] : groups) {
    if (group.empty() != core) continue;
    const bool stale = settings.failing_groups.contains(group);
    JsonArray listed;
    for (const GroupVersion& version : versions) {
      JsonObject entry{{"version", version.name}, {"freshness", stale ? "Stale" : "Current"}};
      if (!stale) {
        JsonArray& resources = entry["resources"].emplace_array();
        for (const auto* one : version.resources) resources.emplace_back(aggregated_resource(*one));
      }
      listed.emplace_back(std::move(entry));
    }
    JsonObject metadata;
    if (!core) metadata["name"] = group;
    items.emplace_back(JsonObject{{"metadata", metadata}, {"versions", listed}});
  }
  return {.headers = {{"Content-Type",
                       "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}},
          .body = to_text(JsonObject{{"kind", "APIGroupDiscoveryList"},
                                     {"apiVersion", "apidiscovery.k8s.io/v2"},
                                     {"metadata", JsonObject{}},
                                     {"items", items}})};
}

JsonObject legacy_group(const std::string& name, const std::vector<GroupVersion>& versions) {
  JsonArray listed;
  for (const GroupVersion& version : versions) {
    listed.emplace_back(
        JsonObject{{"groupVersion", version.api_version}, {"version", version.name}});
  }
  return {{"name", name}, {"versions", listed}, {"preferredVersion", listed.front()}};
}

HttpResponse legacy_group_list(const Groups& groups) {
  JsonArray listed;
  for (const auto& [name, versions] : groups) {
    if (!name.empty()) listed.emplace_back(legacy_group(name, versions));
  }
  return json_response(
      to_text(JsonObject{{"kind", "APIGroupList"}, {"apiVersion", "v1"}, {"groups", listed}}));
}

HttpResponse legacy_resource_list(const std::vector<GroupVersion>& versions,
                                  const std::string& name) {
  const auto version = std::ranges::find(versions, name, &GroupVersion::name);
  if (version == versions.end()) return no_such_path();
  JsonArray listed;
  for (const Resource* resource : version->resources) {
    listed.emplace_back(JsonObject{{"name", resource->plural},
                                   {"singularName", singular_of(*resource)},
                                   {"namespaced", resource->namespaced},
                                   {"kind", resource->kind.name},
                                   {"verbs", verbs_of(*resource)},
                                   {"shortNames", to_json(resource->short_names)}});
    for (const std::string& subresource : resource->subresources) {
      listed.emplace_back(JsonObject{{"name", resource->plural + "/" + subresource},
                                     {"singularName", ""},
                                     {"namespaced", resource->namespaced},
                                     {"kind", resource->kind.name},
                                     {"verbs", subresource_verbs()}});
    }
  }
  return json_response(to_text(JsonObject{
      {"kind", "APIResourceList"}, {"groupVersion", version->api_version}, {"resources", listed}}));
}

HttpResponse answer_root(const Groups& groups, const DiscoverySettings& settings,
                         const Call& call) {
  const std::string& root = call.path.front();
  if (root == "version") {
    return json_response(R"({"major":"1","minor":"34","gitVersion":"v1.34.0-simulated"})");
  }
  if (root == "healthz" || root == "livez" || root == "readyz") return plain_response("ok", 200);
  if (root != "api" && root != "apis") return no_such_path();
  if (settings.aggregated && call.header_has("Accept", "as=APIGroupDiscoveryList")) {
    return aggregated_list(groups, settings, root == "api");
  }
  if (root == "apis") return legacy_group_list(groups);
  return json_response(R"({"kind":"APIVersions","versions":["v1"]})");
}

}  // namespace

std::vector<Resource> common_kinds() {
  const std::vector<std::string> status{"status"};
  const auto kind = [](std::string_view api_version, const std::string& name,
                       std::vector<std::string> short_names,
                       std::vector<std::string> subresources = {}, bool namespaced = true) {
    return Resource{.kind = {api_version, name},
                    .plural = lower_case(name) + "s",
                    .short_names = std::move(short_names),
                    .subresources = std::move(subresources),
                    .namespaced = namespaced};
  };
  return {kind("v1", "ConfigMap", {"cm"}),
          kind("v1", "Event", {"ev"}),
          kind("v1", "Namespace", {"ns"}, status, false),
          kind("v1", "Node", {"no"}, status, false),
          kind("v1", "Pod", {"po"}, status),
          kind("v1", "Secret", {}),
          kind("v1", "Service", {"svc"}, status),
          kind("v1", "ServiceAccount", {"sa"}),
          kind("apps/v1", "DaemonSet", {"ds"}, status),
          kind("apps/v1", "Deployment", {"deploy"}, status),
          kind("apps/v1", "ReplicaSet", {"rs"}, status),
          kind("apps/v1", "StatefulSet", {"sts"}, status),
          kind("batch/v1", "Job", {}, status),
          kind("certificates.k8s.io/v1", "CertificateSigningRequest", {"csr"},
               {"approval", "status"}, false),
          kind("coordination.k8s.io/v1", "Lease", {}),
          kind("events.k8s.io/v1", "Event", {"ev"})};
}

HttpResponse no_such_path() { return plain_response("404 page not found\n", 404); }
HttpResponse group_unavailable() { return plain_response("service unavailable\n", 503); }

HttpResponse answer_discovery(const Storage& storage, const DiscoverySettings& settings,
                              const Call& call) {
  const Groups groups = groups_of(storage);
  const auto& path = call.path;
  if (path.size() == 1) return answer_root(groups, settings, call);
  if (path.empty() || (path[0] != "api" && path[0] != "apis")) return no_such_path();

  const auto group = groups.find(path[0] == "api" ? "" : path[1]);
  if (group == groups.end()) return no_such_path();
  if (path[0] == "apis" && path.size() == 2) {
    return json_response(to_text(legacy_group(group->first, group->second)));
  }
  if (settings.failing_groups.contains(group->first)) return group_unavailable();
  return legacy_resource_list(group->second, path.back());
}

}  // namespace keelson::testkit::simulated
