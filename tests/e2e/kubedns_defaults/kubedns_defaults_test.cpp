#include <keelson/kinds/core.hpp>
#include <keelson/owner.hpp>
#include "e2e/loop_rig.hpp"

namespace keelson::test::kubedns_defaults {
namespace {

using namespace rig;

const Kind cluster_kind{"kops.k8s.io/v1alpha2", "Cluster"};
const Kind config_kind = kind_of<ConfigMap>();

Object create_cluster(const Key& key, Json spec) {
  Json object = to_json(PartialObject{
      cluster_kind.api_version(), cluster_kind.name, {.name = key.name, .ns = key.ns}});
  object.as_object()["spec"] = std::move(spec);
  return api().create(object);
}

Key result_key(const Key& cluster) { return {cluster.ns, cluster.name + "-kubedns"}; }

Json published(const Key& cluster) {
  return json(string_at(api().await(config_kind, result_key(cluster)), "/data/kubeDNS.json"));
}

TEST_CASE("published DNS defaults", "[kubedns]") {
  const Definitions definitions = GENERATE(Definitions::own, Definitions::upstream);
  if (!install(definitions, "kubedns-defaults", {"kops/kops.k8s.io_clusters.yaml"})) return;
  CAPTURE(definitions);
  const std::string ns = api().new_namespace();
  const Key key{ns, "a.example.com"};
  Running keelson{"kubedns-defaults", {"runtime.namespaces=" + ns}};
  const auto serves_at = [&](const char* address) {
    return eventually([&] { return string_at(published(key), "/serverIP") == address; });
  };

  SECTION("kOps's own results are matched") {
    const auto file = upstream_data("kops/cases.json");
    if (!file) return;
    const Json cases = json(must(read_text_file(*file)));
    int number = 0;
    for (const Json& each : cases.as_array()) {
      CAPTURE(each.at("name"));
      const auto command = testkit::run_command(
          keelson_command({"defaults", "-f", "-", "-o", "json"}, to_yaml(each.at("cluster"))));
      const bool invalid = find_at(each, "/expected/error") != nullptr;
      CHECK(command.code == (invalid ? 2 : 0));
      if (!invalid) CHECK(json(command.out) == each.at("expected"));

      if (Object{each.at("cluster")}.kind() != cluster_kind) continue;  // For files only.
      const Object made =
          create_cluster({ns, "c" + std::to_string(++number)}, each.at_pointer("/cluster/spec"));
      if (invalid) {
        CHECK(eventually([&] { return api().warnings(made).size() == 1; }));
      } else {
        CHECK(published(made.key()) == each.at("expected"));
      }
    }
    CHECK(number == 14);
    CHECK(keelson.writes_on_restart() == no_writes);
  }

  SECTION("the result is owned, follows the spec and is restored, and the Cluster is not written") {
    const Object made = create_cluster(key, JsonObject{});
    CHECK(serves_at("100.64.0.10"));
    CHECK(api().get(config_kind, result_key(key)).at_pointer("/metadata/ownerReferences") ==
          to_json(std::vector{controller_reference(made)}));
    const Object edited =
        api().merge(cluster_kind, key, "spec: {serviceClusterIPRange: 10.96.5.7/12}");
    CHECK(serves_at("10.96.0.10"));
    api().remove(config_kind, result_key(key));
    CHECK(serves_at("10.96.0.10"));
    api().merge(config_kind, result_key(key), "data: {kubeDNS.json: '{}', note: mine}");
    CHECK(serves_at("10.96.0.10"));
    CHECK(string_at(api().get(config_kind, result_key(key)), "/data/note") == "mine");
    CHECK(keelson.writes_on_restart() == no_writes);
    CHECK(api().get(cluster_kind, key) == edited.json);
  }

  SECTION("an invalid Cluster gets one Warning that names the field, and keeps its last result") {
    const Object made = create_cluster(key, JsonObject{});
    const Json good = published(key);
    api().merge(cluster_kind, key, "spec: {serviceClusterIPRange: 10.0.0.248/29}");
    CHECK(keelson.parked());
    CHECK(keelson.writes_on_restart() == no_writes);
    REQUIRE(api().warnings(made).size() == 1);
    CHECK(contains(api().warnings(made)[0], "spec.serviceClusterIPRange"));
    CHECK(published(key) == good);

    api().merge(cluster_kind, key, "spec: {serviceClusterIPRange: 10.0.0.16/28}");
    CHECK(serves_at("10.0.0.26"));
    api().merge(cluster_kind, key, "spec: {serviceClusterIPRange: 10.0.0.248/29}");
    CHECK(eventually([&] { return api().warnings(made).size() == 2; }));
    keelson.installed.check_least_privilege();
  }

  SECTION("a ConfigMap that is another's, or cannot be named, is reported") {
    const Object rivals = api().create(
        to_json(ConfigMap{{.name = result_key(key).name,
                           .ns = ns,
                           .owner_references = {{"v1", "Pod", "rival", "1234", true}}}}));
    keelson.settle();
    for (const Key& each : {key, Key{ns, std::string(246, 'a')}}) {
      const Object made = create_cluster(each, JsonObject{});
      CHECK(eventually([&] { return api().warnings(made).size() == 1; }));
    }
    CHECK(keelson.writes_on_restart() == no_writes);
    CHECK(api().get(config_kind, result_key(key)) == rivals.json);
    api().remove(config_kind, result_key(key));
    CHECK(serves_at("100.64.0.10"));
  }
}

}  // namespace
}  // namespace keelson::test::kubedns_defaults
