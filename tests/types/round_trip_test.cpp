#include <keelson/patch.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "generated/awkward.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

#ifdef KEELSON_UPSTREAM_TYPES
#include "generated/upstream.hpp"
#endif

namespace keelson::test {
namespace {

template <class T>
void check_round_trip(const Json& object) {
  CHECK(to_text(diff_operations(object, to_json(must(from_json<T>(object))))) == "[]");
}

TEST_CASE("names that are not C++ become members, and are written as they were read") {
  using field3d_tools_example_com::v1::Class;
  static_assert(Class::cluster_scoped && Class::plural == "classes");
  const Json object = must(parse_yaml(R"(
apiVersion: 3d-tools.example.com/v1
kind: Class
metadata: {name: a}
plural: p
spec: {class: "", namespace: ns, errno: 0, fooBar: false, foo_bar: true, foo-bar: false, 2fa: 1.5,
       größe: 50%, 'a"b\': c, podIPs: [], mode: newer, verb: "", holes: [a, null], free: {a: [{}]},
       byName: {one: {std: 1}, none: {}}})"));
  check_round_trip<Class>(object);
  const auto spec = must(from_json<Class>(object)).spec.value();
  CHECK(spec.ns == "ns");
  CHECK(spec.pod_ips.has_value());
}

#ifdef KEELSON_UPSTREAM_TYPES

/// An object with every member that a schema names: each zero or empty, or else each not.
Json filled(const Json& schema, bool zero) {
  const std::string_view type = string_at(schema, "/type");
  if (const Json* choices = find_at(schema, "/enum")) return choices->at(0);
  if (find_at(schema, "/x-kubernetes-int-or-string") != nullptr)
    return zero ? Json("0") : Json("5");
  if (string_at(schema, "/format") == "date-time") return "2024-01-02T03:04:05Z";
  if (type == "boolean") return !zero;
  if (type == "integer" || type == "number")
    return std::max<std::int64_t>(zero ? 0 : 7, integer_at(schema, "/minimum").value_or(0));
  if (type == "string") return zero && !integer_at(schema, "/minLength") ? "" : "dGV4dA==";
  if (type == "array") return JsonArray(1, filled(schema.at("items"), zero));
  JsonObject object;
  if (const Json* values = find_at(schema, "/additionalProperties"))
    object["key"] = filled(*values, zero);
  if (const Json* properties = find_at(schema, "/properties")) {
    for (const auto& one : properties->as_object()) object[one.key()] = filled(one.value(), zero);
  }
  return object;
}

template <class T>
void check_every_member(const std::string& file) {
  CAPTURE(file);
  const Json definition = must(parse_yaml(must(read_text_file(upstream_data(file).value()))));
  for (const bool zero : {false, true}) {
    Json object = filled(definition.at_pointer("/spec/versions/0/schema/openAPIV3Schema"), zero);
    object.at("apiVersion") = T::api_version;
    object.at("kind") = T::kind;
    object.at("metadata") = json(R"({"name":"a"})");
    check_round_trip<T>(object);
  }
}

namespace placement = placement_kubernetes_fleet_io::v1alpha1;

TEST_CASE("every member of the upstream definitions survives a round trip") {
  const std::string fleet = "fleet/placement.kubernetes-fleet.io_";
  check_every_member<placement::ResourceOverride>(fleet + "resourceoverrides.yaml");
  check_every_member<placement::ResourceOverrideSnapshot>(fleet + "resourceoverridesnapshots.yaml");
  check_every_member<placement::ClusterResourceOverride>(fleet + "clusterresourceoverrides.yaml");
  check_every_member<placement::ClusterResourceOverrideSnapshot>(
      fleet + "clusterresourceoverridesnapshots.yaml");
  check_every_member<kit_k8s_sh::v1alpha1::ControlPlane>("kit/control-plane-crd.yaml");
  check_every_member<kops_k8s_io::v1alpha2::Cluster>("kops/kops.k8s.io_clusters.yaml");
}

TEST_CASE("the upstream objects survive a round trip") {
  const auto cases_in = [](const char* file) {
    return json(must(read_text_file(upstream_data(file).value()))).as_array();
  };
  for (const Json& one : cases_in("kops/cases.json")) {
    CAPTURE(one.at("name"));
    if (string_at(one, "/cluster/apiVersion") == kops_k8s_io::v1alpha2::Cluster::api_version)
      check_round_trip<kops_k8s_io::v1alpha2::Cluster>(one.at("cluster"));
  }
  for (const Json& one : cases_in("fleet/hash-vectors.json")) {
    CAPTURE(one.at("name"));
    if (one.at("kind") == "ResourceOverride") {
      check_round_trip<placement::ResourceOverrideSpec>(one.at("spec"));
    } else {
      check_round_trip<placement::ClusterResourceOverrideSpec>(one.at("spec"));
    }
  }
}

#else

TEST_CASE("the upstream definitions are compiled if they are there") {
  CHECK_FALSE(upstream_data("kops/kops.k8s.io_clusters.yaml"));
}

#endif

}  // namespace
}  // namespace keelson::test
