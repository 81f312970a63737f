#include "e2e/overrides/fleet.hpp"

namespace keelson::test::fleet {
namespace {

using Versions = std::vector<std::string>;

/// Gives the definitions of cluster overrides the versions of Fleet v0.17.8, where all but `v1`
/// have `selectionScope`. They get their one version back at the end.
class ServedVersions {
 public:
  ServedVersions() { REQUIRE(install_fleet(Definitions::own)); }
  ~ServedVersions() {
    for (const char* plural : plurals) {
      edit(plural, [](JsonArray& versions) {
        versions.resize(1);
        versions[0].at("served") = true;
      });
    }
  }

  static void serve(const char* plural, const Versions& served) {
    edit(plural, [&](JsonArray& versions) {
      if (versions.size() == 1) add_versions(versions);
      for (Json& version : versions) {
        version.at("served") = std::ranges::count(served, string_at(version, "/name")) > 0;
      }
    });
    for (const std::string version : {"v1alpha1", "v1beta1", "v1"}) {
      const bool wanted = std::ranges::count(served, version) > 0;
      REQUIRE(eventually([&] {
        const auto listed =
            cluster().try_kubectl({"get", "--raw", "/apis/" + group + "/" + version});
        return contains(listed.out, '"' + std::string{plural} + '"') == wanted;
      }));
    }
  }
  static void serve(const Versions& served) {
    for (const char* plural : plurals) serve(plural, served);
  }

  static Override at(const std::string& version, const std::string& name) {
    Override made{{"", name}};
    made.kind.version = made.snapshots.version = version;
    return made;
  }

  static constexpr std::array plurals{"clusterresourceoverrides",
                                      "clusterresourceoverridesnapshots"};

 private:
  static void edit(const char* plural, const std::function<void(JsonArray&)>& change) {
    const Kind definition{"apiextensions.k8s.io/v1", "CustomResourceDefinition"};
    const Key key{"", plural + ("." + group)};
    JsonArray versions = api().get(definition, key).at_pointer("/spec/versions").as_array();
    change(versions);
    Json body;
    body.emplace_object()["spec"].emplace_object()["versions"] = std::move(versions);
    must(api().runner.run(
        api().client.patch(definition, key, Patch::merge(body), {.field_manager = "kubectl"})));
  }

  static void add_versions(JsonArray& versions) {
    const auto add = [&](const char* name, std::string_view selector_schema) {
      Json& version = versions.emplace_back(Json(versions.at(0)));
      merge_into(version, JsonObject{{"name", name}, {"storage", false}});
      boost::system::error_code absent;
      Json* selector = version.find_pointer(
          "/schema/openAPIV3Schema/properties/spec/properties/clusterResourceSelectors/items",
          absent);
      if (selector != nullptr) merge_into(*selector, must(parse_yaml(selector_schema)));
    };
    add("v1", R"(
x-kubernetes-preserve-unknown-fields: null
properties: {group: {type: string}, version: {type: string}, kind: {type: string}, name: {type: string}})");
    add("v1beta1", "properties: {selectionScope: {type: string, default: NamespaceWithResources}}");
  }
};

TEST_CASE_METHOD(ServedVersions,
                 "v1beta1 is used with its members and defaults, though v1 is preferred",
                 "[overrides][versions]") {
  serve({"v1alpha1", "v1beta1", "v1"});
  const Running keelson{both_loops};
  const Override defaulted = at("v1beta1", "defaulted");
  defaulted.create_with(must(parse_yaml(R"(
clusterResourceSelectors:
- {group: rbac.authorization.k8s.io, version: v1, kind: ClusterRole, name: reader}
policy:
  overrideRules:
  - clusterSelector: {clusterSelectorTerms: [{labelSelector: {matchLabels: {env: dev}}}]}
    overrideType: Delete)")));
  const Json snapshot = api().await(defaulted.snapshots, defaulted.snapshot(0));
  CHECK(string_at(snapshot, "/metadata/ownerReferences/0/apiVersion") == group + "/v1beta1");
  CHECK(must(decode_base64(string_at(snapshot, "/spec/overrideHash"))) ==
        "7fdd65e1cb6e11c866b1d5b69defcd55bac15e56e030d3fbea47f52ef48f4070");

  const Override narrow = at("v1beta1", "narrow");
  Json spec = narrow.spec("a");
  spec.at_pointer("/clusterResourceSelectors/0").as_object()["selectionScope"] = "NamespaceOnly";
  const Object made = narrow.create_with(spec);
  narrow.reaches("0:a*");
  CHECK(narrow.live().json.at("spec") == made.json.at("spec"));
  CHECK(narrow.history().at(0).json.at_pointer("/spec/overrideSpec") == made.json.at("spec"));
}

TEST_CASE_METHOD(ServedVersions, "without v1beta1, v1alpha1 is used, and v1 only if it is alone",
                 "[overrides][versions]") {
  const Versions served = GENERATE(Versions{"v1alpha1", "v1"}, Versions{"v1"});
  serve(served);
  const Running keelson{both_loops};
  const Override each = at(served.front(), "only-" + served.front());
  each.create("a");
  CHECK(string_at(api().await(each.snapshots, each.snapshot(0)),
                  "/metadata/ownerReferences/0/apiVersion") == group + "/" + served.front());
}

TEST_CASE_METHOD(ServedVersions, "a running loop moves to v1beta1 once it is served as well",
                 "[overrides][versions]") {
  const Running keelson{both_loops};
  serve({"v1alpha1", "v1beta1", "v1"});
  int attempt = 0;
  CHECK(eventually([&] {
    const Override each = at("v1beta1", "upgraded-" + std::to_string(attempt++));
    each.create("a");
    return string_at(api().await(each.snapshots, each.snapshot(0)),
                     "/metadata/ownerReferences/0/apiVersion") == group + "/v1beta1";
  }));
}

TEST_CASE_METHOD(ServedVersions, "a running loop goes on when its version is withdrawn",
                 "[overrides][versions]") {
  const Running keelson{both_loops};
  Override each = at("v1alpha1", "moved");
  Json spec = each.spec("a");
  spec.at_pointer("/clusterResourceSelectors/0").as_object()["selectionScope"] = "NamespaceOnly";
  each.create_with(spec);
  each.reaches("0:a*");

  // One definition changes before the other.
  serve(plurals[1], {"v1beta1"});
  each.snapshots.version = "v1beta1";
  api().remove(each.snapshots, each.snapshot(0));
  each.reaches("0:a*");

  serve(plurals[0], {"v1beta1"});
  each.kind.version = "v1beta1";
  api().remove(each.snapshots, each.snapshot(0));
  each.reaches("0:a*");
  each.step("b");
  api().remove(each.kind, each.key);
  CHECK(eventually([&] { return each.live().json.is_null(); }));
  CHECK(each.summary().empty());
}

}  // namespace
}  // namespace keelson::test::fleet
