#include "loops/overrides/hash.hpp"

#include <keelson/text.hpp>
#include "loops/overrides/go_json.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace keelson::test::override_hash {
namespace {

using namespace loops::overrides;

Json shuffled(const Json& value, std::mt19937& random) {
  if (value.is_array()) {
    JsonArray array;
    for (const Json& element : value.get_array()) array.push_back(shuffled(element, random));
    return array;
  }
  if (!value.is_object()) return value;
  std::vector<std::string> names;
  for (const auto& member : value.get_object()) names.emplace_back(member.key());
  std::ranges::shuffle(names, random);
  JsonObject object;
  for (const std::string& name : names) object[name] = shuffled(value.at(name), random);
  return object;
}

std::string go_text(const Json& value) {
  std::string text;
  append_go_json(text, value);
  return text;
}

TEST_CASE("Fleet's hashes are matched, whatever the order of keys", "[overrides]") {
  const auto file = upstream_data("fleet/hash-vectors.json");
  if (!file) return;
  const Json vectors = json(must(read_text_file(*file)));
  REQUIRE(vectors.as_array().size() == 8);
  std::mt19937 random{3};
  for (const Json& each : vectors.as_array()) {
    CAPTURE(each.at("name"));
    const Scope scope = each.at("kind") == "ResourceOverride" ? Scope::namespaced : Scope::cluster;
    Json spec = each.at("spec");
    for (int round = 0; round < 5; ++round, spec = shuffled(spec, random)) {
      CHECK(hashed_text(scope, spec) == string_at(each, "/encoded"));
      CHECK(stored_hash(scope, spec) == encode_base64(string_at(each, "/hash")));
    }
    if (each.at("name") == "delete-rule") {
      spec.at_pointer("/clusterResourceSelectors/0").as_object()["selectionScope"] =
          "NamespaceWithResources";
      CHECK(must(decode_base64(stored_hash(scope, spec))) ==
            "7fdd65e1cb6e11c866b1d5b69defcd55bac15e56e030d3fbea47f52ef48f4070");
    }
  }
}

TEST_CASE("members are hashed as Fleet's types hold them", "[overrides]") {
  CHECK(hashed_text(Scope::namespaced, json(R"({"novel":1,"placement":null})")) ==
        R"({"resourceSelectors":null,"policy":null})");
  CHECK(hashed_text(Scope::cluster, json(R"({"policy":{"overrideRules":[
          {"jsonPatchOverrides":[],"overrideType":""},{"jsonPatchOverrides":[{"op":"remove"}]}]},
        "clusterResourceSelectors":[{"name":"","labelSelector":{"matchLabels":{}}}],
        "placement":{"scope":"Cluster","name":"p"}})")) ==
        R"({"placement":{"name":"p","scope":"Cluster"},"clusterResourceSelectors":[{"group":"",)"
        R"("version":"","kind":"","labelSelector":{}}],"policy":{"overrideRules":[{},)"
        R"({"jsonPatchOverrides":[{"op":"remove","path":"","value":null}]}]}})");
}

TEST_CASE("free-form values are written as Go writes them", "[overrides]") {
  CHECK(go_text(json(R"({"é":{},"z":["[","{"],"Z":null,"<":"\u2028\u001f\b/'"})")) ==
        R"({"\u003c":"\u2028\u001f\b/'","Z":null,"z":["[","{"],"é":{}})");
  CHECK(go_text(json("[-0.0,2.0,-12.5,1e-6,1.5e-7,123456789e12,1e21,9223372036854775808,"
                     "-9223372036854775808,5e-324,1.7976931348623157e308]")) ==
        "[0,2,-12.5,0.000001,1.5e-7,123456789000000000000,1e+21,9223372036854776000,"
        "-9223372036854775808,5e-324,1.7976931348623157e+308]");
  const std::string deep = std::string(1000, '[') + std::string(1000, ']');
  CHECK(go_text(json(deep)) == deep);
}

TEST_CASE("any double is written so that it reads back the same", "[overrides]") {
  std::mt19937_64 random{5};
  for (int round = 0; round < 5000; ++round) {
    const double number =
        std::ldexp(static_cast<double>(random() >> 11U), static_cast<int>(random() % 140) - 110);
    REQUIRE(std::stod(go_text(number)) == number);
    // A snapshot's copy of the spec goes through the ordinary writer.
    REQUIRE(go_text(json(to_text(number))) == go_text(number));
  }
}

}  // namespace
}  // namespace keelson::test::override_hash
