#include "loops/common/definitions.hpp"

#include <keelson/patch.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>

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
constexpr std::string_view override_versions = R"(
shared: &override
  type: object
  required: [{selectors}, policy]
  x-kubernetes-preserve-unknown-fields: true
  properties:
    {selectors}:
      type: array
      items:
        type: object
        x-kubernetes-preserve-unknown-fields: true
    policy:
      type: object
      required: [overrideRules]
      x-kubernetes-preserve-unknown-fields: true
      properties:
        overrideRules:
          type: array
          items:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              overrideType:
                type: string
                enum: [JSONPatch, Delete]
                default: JSONPatch
override:
  schema:
    openAPIV3Schema:
      type: object
      required: [spec]
      properties:
        spec: *override
snapshot:
  schema:
    openAPIV3Schema:
      type: object
      required: [spec]
      properties:
        spec:
          type: object
          required: [overrideHash, overrideSpec]
          properties:
            overrideSpec: *override
            overrideHash:
              type: string
              format: byte
)";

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

/// `version` holds the schema and the like of the one version that is served.
Json define(const Kind& kind, std::string_view scope, const Json& version) {
  const std::string text = fmt::format(
      definition_form, fmt::arg("singular", lower_case(kind.name)), fmt::arg("group", kind.group),
      fmt::arg("scope", scope), fmt::arg("kind", kind.name), fmt::arg("version", kind.version));
  Json definition = parse_yaml(text).value();
  merge_into(definition.at("spec").at("versions").at(0), version);
  return definition;
}

std::vector<Json> define_overrides(const std::string& kind, std::string_view scope,
                                   std::string_view selectors) {
  constexpr std::string_view api_version = "placement.kubernetes-fleet.io/v1alpha1";
  const Json versions =
      parse_yaml(fmt::format(override_versions, fmt::arg("selectors", selectors))).value();
  return {define({api_version, kind}, scope, versions.at("override")),
          define({api_version, kind + "Snapshot"}, scope, versions.at("snapshot"))};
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
    definitions.push_back(define({"kit.k8s.sh/v1alpha1", "ControlPlane"}, "Namespaced",
                                 parse_yaml(control_plane_version).value()));
  } else if (loop == "kubedns-defaults") {
    Json& cluster =
        definitions.emplace_back(define({"kops.k8s.io/v1alpha2", "Cluster"}, "Namespaced",
                                        parse_yaml(kops_cluster_version).value()));
    // The server refuses a group under k8s.io without this.
    cluster.at("metadata")
        .as_object()["annotations"]
        .emplace_object()["api-approved.kubernetes.io"] =
        "unapproved, a stand-in for the definition in kOps";
  }
  return definitions;
}

}  // namespace keelson::loops
