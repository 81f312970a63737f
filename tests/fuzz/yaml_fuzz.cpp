// YAML and JSON streams, the manifests in them, and writing them back.
#include <keelson/manifest.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "fuzz/target.hpp"

namespace keelson::fuzz {
namespace {

void check_round_trip(const Json& value) {
  const auto again = parse_yaml(to_yaml(value));
  expect(again && same_value(*again, value), "what is written reads back the same");
}

void check_yaml(std::string_view input) {
  // Any bytes can be a key or a value.
  JsonObject carrier;
  carrier[input.substr(0, 20)] = input;
  check_round_trip(carrier);

  const auto text = decode_text(std::string{input});
  if (!text) return expect_refusal(text.error(), Errc::bad_input);
  const auto documents = parse_yaml_documents(*text, "a.yaml");
  if (!documents) {
    expect(documents.error().text().starts_with("a.yaml:"), "a refusal names the place");
    return expect_refusal(documents.error(), Errc::bad_input);
  }
  std::size_t number = 0;
  for (const YamlDocument& document : *documents) {
    expect(document.number > std::exchange(number, document.number), "documents are in order");
    expect(document.line >= 1 && !document.value.is_null(), "a document has content and a line");
    // JSON may nest deeper than YAML.
    if (input.size() < 2 * limits::yaml_depth) check_round_trip(document.value);
  }

  const auto manifests = parse_manifests(*text, "a.yaml");
  expect(manifests.has_value(), "any stream of documents holds manifests or notes");
  const auto objects = targets_of(manifests->items);
  if (!objects) return expect_refusal(objects.error(), Errc::bad_input);
  for (const StatusTarget& object : objects->items) {
    expect(!object.key.name.empty() && object.key.name.find('/') == std::string::npos,
           "a name is one segment of a path");
  }
}

const Registration yaml_target{"yaml", check_yaml};

}  // namespace
}  // namespace keelson::fuzz
