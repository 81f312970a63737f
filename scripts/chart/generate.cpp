// Prints, as one JSON object, what the Helm chart must know of keelson's configuration: the schema
// of each table, and the rights that the loops declare with each setting that changes them.

#include <keelson/version.hpp>

#include <iostream>
#include "app/config/configuration.hpp"
#include "app/run/run_loops.hpp"

namespace keelson::app {
namespace {

// The templates put the real names in place of these.
constexpr const char* watched_namespace = "each-watched-namespace";
constexpr const char* election_namespace = "election-namespace";

/// Values of one table's keys. In the chart, "true" stands for any value that is not empty.
struct Case {
  StringMap when;
  StringMap sample;  ///< A value to try, where "true" is none.
};

/// The settings that change a table's rights, beside its defaults. The last that fits counts. The
/// chart's tests try every other key, and fail if one is missing here.
std::vector<Case> cases_of(std::string_view table) {
  if (table == "runtime")
    return {{{{"namespace_selector", "true"}}, {{"namespace_selector", "a=b"}}}};
  if (table == "http") return {{{{"metrics_secure", "true"}}, {{"metrics_listen", ":8443"}}}};
  if (table == "loops.certificate-signer") return {{{{"remote_kubeconfig", "true"}}}};
  if (table != "loops.node-certificate-approver") return {};
  return {{{{"serving_ip_ranges", "true"}}, {{"serving_ip_ranges", "10.0.0.0/8"}}},
          {{{"policy", "gce"}}},
          {{{"policy", "gce"}, {"clear_stale_pods", "true"}}}};
}

struct ChartRight {
  std::string group;
  std::string resource;
  std::vector<std::string> verbs;
  std::vector<std::string> names;
  std::string in;
  auto operator<=>(const ChartRight&) const = default;
};
BOOST_DESCRIBE_STRUCT(ChartRight, (), (group, resource, verbs, names, in))

struct Variant {
  StringMap when;
  StringMap presumed_files;
  std::vector<ChartRight> rights;
};
BOOST_DESCRIBE_STRUCT(Variant, (), (when, presumed_files, rights))

struct Table {
  std::string needs;
  std::vector<std::string> required;
  std::vector<std::string> files;
  std::vector<Variant> variants;
};
BOOST_DESCRIBE_STRUCT(Table, (), (needs, required, files, variants))

std::vector<ChartRight> for_chart(const rbac::Rights& rights) {
  std::set<ChartRight> sorted;
  for (const rbac::Right& right : rights) {
    ChartRight one{
        right.group, right.resource, {}, {right.names.begin(), right.names.end()}, right.ns};
    for (const rbac::Verb verb : right.verbs) one.verbs.emplace_back(to_string(verb));
    sorted.insert(std::move(one));
  }
  return {sorted.begin(), sorted.end()};
}

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().text()};
  return std::move(*result);
}

Variant variant_of(const std::string& table, const std::string& loop, Case setting) {
  ConfigRequest request{.controllers = {loop}, .purpose = Purpose::describe};
  request.overrides.push_back(Setting::from_text("runtime.namespaces", watched_namespace, ""));
  setting.sample.insert(setting.when.begin(), setting.when.end());
  for (const auto& [key, value] : setting.sample)
    request.overrides.push_back(Setting::from_text(join({table, key}, "."), value, ""));
  const auto configuration = or_throw(Configuration::load(request));
  return {.when = std::move(setting.when),
          .presumed_files = configuration->loops().front()->loop().presumed_files(),
          .rights = for_chart(or_throw(rights_of_loops(*configuration)))};
}

Table table_of(const Keys& keys) {
  constexpr std::string_view prefix = "loops.";
  const bool is_loop = keys.table().starts_with(prefix);
  // The runtime's tables are tried with some loop, whose own rights are then taken away.
  const std::string loop = is_loop ? keys.table().substr(prefix.size()) : "node-annotator";
  Table table{.needs = std::string{Registry<Loop>::all().at(loop).about.needs}};
  for (const KeyRule& rule : keys.rules()) {
    if (rule.is_required) table.required.push_back(rule.name);
    if (rule.type == ValueType::path) table.files.push_back(rule.name);
  }
  const Variant usual = variant_of(keys.table(), loop, {});
  if (is_loop) table.variants.push_back(usual);
  for (const Case& setting : cases_of(keys.table())) {
    Variant& variant = table.variants.emplace_back(variant_of(keys.table(), loop, setting));
    std::erase_if(variant.rights, [&](const ChartRight& right) {
      return !is_loop && std::ranges::count(usual.rights, right) > 0;
    });
  }
  return table;
}

Json schema_of(ValueType type) {
  const JsonObject text{{"type", "string"}};
  switch (type) {
    case ValueType::boolean: return JsonObject{{"type", "boolean"}};
    case ValueType::integer: return JsonObject{{"type", "integer"}};
    case ValueType::number: return JsonObject{{"type", "number"}};
    case ValueType::list: return JsonObject{{"type", "array"}, {"items", text}};
    case ValueType::map: return JsonObject{{"type", "object"}, {"additionalProperties", text}};
    case ValueType::path: return JsonObject{{"$ref", "#/definitions/secretKey"}};
    case ValueType::text: break;
  }
  return text;
}

Json chart_data() {
  JsonObject tables;
  JsonObject keys_by_table;
  const Configuration defaults;
  for (const Keys* keys : defaults.tables()) {
    tables[keys->table()] = to_json(table_of(*keys));
    JsonObject& schemas = keys_by_table[keys->table()].emplace_object();
    for (const KeyRule& rule : keys->rules()) schemas[rule.name] = schema_of(rule.type);
  }
  const auto election = [](std::size_t shards) {
    return to_json(for_chart(
        rbac::for_election({.ns = election_namespace, .name = "lease", .shards = shards})));
  };
  return JsonObject{{"tables", std::move(tables)},
                    {"election", JsonObject{{"single", election(1)}, {"sharded", election(2)}}},
                    {"keys", std::move(keys_by_table)},
                    {"version", version()}};
}

}  // namespace
}  // namespace keelson::app

int main() try {
  std::cout << keelson::to_text(keelson::app::chart_data()) << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
