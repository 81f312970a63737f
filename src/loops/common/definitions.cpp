#include "loops/common/definitions.hpp"

#include <keelson/patch.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <string>

namespace keelson::loops {
namespace {

constexpr std::string_view definition_form = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {singular}s.{group}
spec:
  group: {group}
  scope: {scope}
  names: {{kind: {kind}, singular: {singular}, plural: {singular}s}}
  versions:
  - name: {version}
    served: true
    storage: true
)";

// The default matters: Fleet's own definitions have it, and it is part of the hash.
constexpr std::string_view override_spec_form = R"({{
  type: object, required: [{selectors}, policy], x-kubernetes-preserve-unknown-fields: true,
  properties: {{
    {selectors}: {{
      type: array, items: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}},
    policy: {{type: object, required: [overrideRules], properties: {{
      overrideRules: {{type: array, items: {{
        type: object, x-kubernetes-preserve-unknown-fields: true,
        properties: {{
          overrideType: {{type: string, enum: [JSONPatch, Delete], default: JSONPatch}}}}}}}}}}}}}}}})";

constexpr std::string_view control_plane_version = R"(
subresources: {status: {}}
additionalPrinterColumns:
- {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
- {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
schema:
  openAPIV3Schema:
    type: object
    properties:
      spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
      status:
        type: object
        properties:
          conditions:
            type: array
            items:
              type: object
              required: [type, status]
              properties:
                type: {type: string}
                status: {type: string}
                reason: {type: string}
                message: {type: string}
                severity: {type: string}
                lastTransitionTime: {type: string}
)";

constexpr std::string_view kops_cluster_version = R"(
schema:
  openAPIV3Schema:
    type: object
    properties:
      spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
)";

/// `version` is YAML for the members of the one served version.
Json define(const Kind& kind, std::string_view scope, std::string_view version) {
  const std::string text = fmt::format(
      definition_form, fmt::arg("singular", boost::algorithm::to_lower_copy(kind.name)),
      fmt::arg("group", kind.group), fmt::arg("scope", scope), fmt::arg("kind", kind.name),
      fmt::arg("version", kind.version));
  Json definition = parse_yaml(text).value();
  merge_into(definition.at("spec").at("versions").at(0), parse_yaml(version).value());
  return definition;
}

std::string object_schema(std::string_view required, std::string_view properties) {
  return fmt::format("{{type: object, required: [{}], properties: {{{}}}}}", required, properties);
}

std::vector<Json> define_overrides(const std::string& kind, std::string_view scope,
                                   std::string_view selectors) {
  const auto with_spec = [&](const std::string& name, const std::string& spec) {
    return define({"placement.kubernetes-fleet.io/v1alpha1", name}, scope,
                  "schema: {openAPIV3Schema: " + object_schema("spec", "spec: " + spec) + "}");
  };
  const std::string spec = fmt::format(override_spec_form, fmt::arg("selectors", selectors));
  return {with_spec(kind, spec),
          with_spec(kind + "Snapshot",
                    object_schema("overrideHash, overrideSpec",
                                  "overrideHash: {type: string, format: byte}, overrideSpec: " +
                                      spec))};
}

}  // namespace

std::vector<Json> definitions_for(std::string_view loop) {
  if (loop == "resource-override") {
    return define_overrides("ResourceOverride", "Namespaced", "resourceSelectors");
  }
  if (loop == "cluster-resource-override") {
    return define_overrides("ClusterResourceOverride", "Cluster", "clusterResourceSelectors");
  }
  std::vector<Json> definitions;
  if (loop == "authenticator") {
    definitions.push_back(
        define({"kit.k8s.sh/v1alpha1", "ControlPlane"}, "Namespaced", control_plane_version));
  } else if (loop == "kubedns-defaults") {
    Json& cluster = definitions.emplace_back(
        define({"kops.k8s.io/v1alpha2", "Cluster"}, "Namespaced", kops_cluster_version));
    // The server refuses a group under k8s.io without this.
    cluster.at("metadata").as_object()["annotations"].emplace_object()
        ["api-approved.kubernetes.io"] = "unapproved, a stand-in for the definition in kOps";
  }
  return definitions;
}

}  // namespace keelson::loops
