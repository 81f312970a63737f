#include <keelson/testkit/temp_dir.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>

#include "app/config/toml.hpp"
#include "config/documented_keys.hpp"
#include "config/sample_loops.hpp"
#include "support/programs.hpp"

// The chart is held against `keelson manifests`. tests/e2e/deploy installs it.

namespace keelson::test::chart {
namespace {

using Words = std::vector<std::string>;
using Objects = std::map<std::string, Json>;

/// By "Kind ns/name".
Objects objects_in(const testkit::Exit& exit) {
  INFO(exit.err);
  REQUIRE(exit.code == 0);
  Objects objects;
  for (YamlDocument& document : must(parse_yaml_documents(exit.out))) {
    const Object object{std::move(document.value)};
    CHECK(objects.emplace(object.kind().name + ' ' + object.key().text(), object.json).second);
  }
  return objects;
}

testkit::Exit render(const std::filesystem::path& helm, const Json& values) {
  return testkit::run_command({.args = {helm, "template", "keelson", source_root() / "deploy/chart",
                                        "-n", "own", "-f", "-"},
                               .input = to_text(values)});
}

/// What `keelson manifests` prints for the same loops and configuration.
Objects printed_for(const Json& values, Words more) {
  app::ConfigTables tables;
  for (const auto& [name, table] : values.at("config").as_object()) {
    if (name != "loops") tables[name] = table.as_object();
  }
  for (const std::string& loop : must(from_json<Words>(values.at("loops")))) {
    const Json* table = find_at(values, "/config/loops/" + loop);
    tables["loops." + loop] = table != nullptr ? table->as_object() : JsonObject{};
  }
  const ConfigFile file{app::to_toml(tables)};
  more.insert(more.begin(), {keelson_program(), "manifests", "--name=keelson", "-n", "own",
                             "--config", file.path});
  return objects_in(testkit::run_command({.args = std::move(more)}));
}

/// Each verb on each resource and name in each role, however the rules are grouped.
std::set<std::string> grants_in(const Objects& objects) {
  std::set<std::string> grants;
  for (const auto& [role, object] : objects) {
    if (find_at(object, "/rules/0/resources") == nullptr) continue;
    for (const Json& rule : object.at("rules").as_array()) {
      const Json* names = find_at(rule, "/resourceNames");
      for (const std::string& name :
           names != nullptr ? must(from_json<Words>(*names)) : Words{"*"}) {
        for (const std::string& verb : must(from_json<Words>(rule.at("verbs")))) {
          grants.insert(fmt::format("{}: {} {} {} {}", role, verb, to_text(rule.at("apiGroups")),
                                    to_text(rule.at("resources")), name));
        }
      }
    }
  }
  return grants;
}

/// Makes the objects on the way.
void set_at(Json& root, const std::string& pointer, Json value) {
  Json* at = &root;
  std::istringstream steps{pointer.substr(1)};
  for (std::string step; std::getline(steps, step, '/');)
    at = &(at->is_object() ? at->get_object() : at->emplace_object())[step];
  *at = std::move(value);
}

/// Values that run this loop. The Lease is named, or `keelson manifests` would grant a second one.
Json values_for(const std::string& loop) {
  Json values = json(R"({"replicas": 1, "config": {"election": {"name": "lease"}}})");
  JsonArray& loops = values.as_object()["loops"].emplace_array();
  loops.emplace_back(loop);
  if (loop == "node-syncer") loops.emplace_back("service-account-verifier");
  for (const std::string& one : must(from_json<Words>(loops))) {
    if (one == "node-syncer" || one == "service-account-verifier")
      set_at(values, "/config/loops/" + one + "/hms_url", "https://example.com");
  }
  return values;
}

void check_rights(const std::filesystem::path& helm, const Json& values) {
  CAPTURE(to_text(values));
  CHECK(grants_in(objects_in(render(helm, values))) ==
        grants_in(printed_for(values, {"--only=rbac"})));
}

Json merged(Json values, const std::string& more) {
  merge_into(values, json(more));
  return values;
}

}  // namespace

TEST_CASE("the chart grants what keelson manifests does, with each key of each loop", "[chart]") {
  const auto helm = optional_program("helm", "helm/bin");
  if (!helm) return;
  const ConfigFile all{documented_keys::all_turned_on()};
  const app::ConfigDocument documented = must(app::read_config_file(all.path));
  for (const app::Setting& setting : documented.settings) {
    const bool of_loop = setting.table.starts_with("loops.");
    if (setting.table == "http" || setting.table == "loops.sample-widgets" ||
        setting.key() == "election.name")
      continue;
    const std::string loop = of_loop ? setting.table.substr(6) : "authenticator";
    Json value = setting.value;
    if (value.is_bool()) value = !value.get_bool();
    if (value == "/etc/gce.conf") value = "gce.conf";
    Json values = values_for(loop);
    set_at(values, "/config/" + (of_loop ? "loops/" + loop : setting.table) + '/' + setting.name,
           value);
    check_rights(*helm, values);
    if (loop != "node-certificate-approver") continue;
    set_at(values, "/config/loops/" + loop + "/policy", "gce");
    check_rights(*helm, values);
  }
}

TEST_CASE("the chart grants what keelson manifests does, in namespaces and shards", "[chart]") {
  const auto helm = optional_program("helm", "helm/bin");
  if (!helm) return;
  for (const auto& [loop, entry] : app::Registry<app::Loop>::all()) {
    if (loop.starts_with("sample-")) continue;
    for (
        const char* config :
        {R"({"runtime": {"namespaces": ["a", "default"]}, "election": {"shards": 3, "namespace": "b"}})",
         R"({"runtime": {"namespace_selector": "a=b"}})",
         R"({"runtime": {"namespace_selector": "a=b", "namespaces": ["own"]}})"}) {
      check_rights(
          *helm, merged(values_for(std::string{loop}), fmt::format(R"({{"config": {}}})", config)));
    }
  }
  for (const std::string signers : {R"([""])", R"(["", "example.com/a"])"}) {
    check_rights(
        *helm,
        merged(
            values_for("certificate-signer"),
            R"({"config": {"loops": {"certificate-signer": {"remote_kubeconfig": "k", "signers": )" +
                signers + "}}}}"));
  }
}

TEST_CASE("the chart's other objects and its configuration are those of keelson manifests",
          "[chart]") {
  const auto helm = optional_program("helm", "helm/bin");
  if (!helm) return;
  const Json values = merged(values_for("node-certificate-approver"), R"json({
      "replicas": 3, "image": {"repository": "example.com:5000/keelson", "tag": "1"},
      "tolerations": [{"key": "a", "operator": "Exists"}], "nodeSelector": {"b": ""}, "priorityClassName": "c",
      "monitoring": {"secure": true, "podMonitor": {"enabled": true}},
      "config": {"runtime": {"grace_period": "1m0.5s", "page_size": 1000000},
                 "loops": {"node-certificate-approver": {"concurrency": 20, "qps": 0.5, "serving_deny": false,
                     "serving_ip_ranges": ["10.0.0.0/8"], "serving_name_pattern": "(?P<n>\\d+)'\"\n{{ é }}"}}}})json");
  Objects rendered = objects_in(render(*helm, values));
  Objects printed =
      printed_for(values, {"--replicas=3", "--image=example.com:5000/keelson:1", "--toleration=a",
                           "--node-selector=b=", "--priority-class=c", "--pod-monitor",
                           "--set=http.metrics_secure=true", "--set=http.metrics_listen=:8443"});
  CHECK(grants_in(rendered) == grants_in(printed));

  const auto settings_in = [](const Objects& objects) {
    const ConfigFile file{
        std::string{string_at(objects.at("ConfigMap own/keelson"), "/data/config.toml")}};
    CHECK(file.load({}).has_value());
    std::map<std::string, std::string> settings;
    for (const auto& setting : must(app::read_config_file(file.path)).settings)
      settings[setting.key()] = to_text(setting.value);
    return settings;
  };
  CHECK(settings_in(rendered) == settings_in(printed));

  REQUIRE(rendered.size() == printed.size());
  for (auto& [name, expected] : printed) {
    for (Json* object : {&expected, &rendered.at(name)}) {
      merge_into(*object, json(R"({"metadata": {"labels": null}, "data": null})"));
      if (find_at(*object, "/rules/0/resources") != nullptr) object->as_object().erase("rules");
      if (name.starts_with("Deployment"))
        object->at_pointer("/spec/template/metadata/annotations") = nullptr;
    }
    CHECK(rendered.at(name) == expected);
  }
}

TEST_CASE("the chart refuses values that could not work, and names them", "[chart]") {
  const auto helm = optional_program("helm", "helm/bin");
  if (!helm) return;
  const std::map<std::string, std::string> mistakes{
      {R"({"loops": []})", "loops"},
      {R"({"loops": ["signer"]})", "loops"},
      {R"({"loops": ["service-account-verifier"]})", "hms_url is required"},
      {R"({"loops": ["node-syncer"]})", "needs service-account-verifier"},
      {R"({"replicaCount": 1})", "replicaCount"},
      {R"({"image": {"repository": "keelson:1"}})", "repository"},
      {R"({"config": {"runtime": {"thread": 2}}})", "thread"},
      {R"({"config": {"election": {"shards": "many"}}})", "shards"},
      {R"({"config": {"election": {"enabled": false}}})", "several need an election"},
      {R"({"config": {"election": {"identity": "me"}}})", "would all lead"},
      {R"({"config": {"loops": {"authenticator": {"concurrency": 2}}}})", "not in `loops`"},
      {R"({"loops": ["certificate-signer"], "config": {"loops": {"certificate-signer": {"ca_key": "/etc/ca.key"}}}})",
       "ca_key"},
      {R"({"monitoring": {"certificateSecret": "tls"}})", "monitoring.secure"}};
  for (const auto& [values, complaint] : mistakes) {
    const auto refused = render(*helm, json(values));
    CAPTURE(values, refused);
    CHECK(refused.code != 0);
    CHECK(contains(refused.err, complaint));
  }
  const auto linted =
      testkit::run_command({.args = {*helm, "lint", "--strict", source_root() / "deploy/chart"}});
  CAPTURE(linted);
  CHECK(linted.code == 0);
}

}  // namespace keelson::test::chart
