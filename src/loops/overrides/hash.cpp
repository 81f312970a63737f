#include "loops/overrides/hash.hpp"

#include <keelson/text.hpp>
#include "loops/common/digest.hpp"
#include "loops/overrides/go_json.hpp"

#include <array>
#include <span>

namespace keelson::loops::overrides {
namespace {

/// When a member of one of Fleet's structs is written.
enum class Written : std::uint8_t {
  always,       ///< As null when absent.
  always_text,  ///< As "" when absent.
  if_present,
  if_not_empty,
};

struct Field {
  std::string_view name;
  Written written = Written::always_text;
  const Field* first_member = nullptr;  ///< Of its struct, or of its elements'. Null: free-form.
  std::size_t members = 0;
};

template <std::size_t N>
constexpr Field nested(std::string_view name, Written written, const std::array<Field, N>& shape) {
  return {name, written, shape.data(), N};
}

// Fleet's types, with their members in the order that Go declares them.
constexpr std::array label_requirement{Field{"key"}, Field{"operator"},
                                       Field{"values", Written::if_not_empty}};
constexpr std::array label_selector{
    Field{"matchLabels", Written::if_not_empty},
    nested("matchExpressions", Written::if_not_empty, label_requirement)};
constexpr std::array property_requirement{Field{"name"}, Field{"operator"},
                                          Field{"values", Written::always}};
constexpr std::array property_selector{
    nested("matchExpressions", Written::always, property_requirement)};
constexpr std::array property_sorter{Field{"name"}, Field{"sortOrder"}};
constexpr std::array selector_term{
    nested("labelSelector", Written::if_present, label_selector),
    nested("propertySelector", Written::if_present, property_selector),
    nested("propertySorter", Written::if_present, property_sorter)};
constexpr std::array cluster_selector{
    nested("clusterSelectorTerms", Written::always, selector_term)};
constexpr std::array patch_operation{Field{"op"}, Field{"path"}, Field{"value", Written::always}};
constexpr std::array override_rule{
    nested("clusterSelector", Written::if_present, cluster_selector),
    Field{"overrideType", Written::if_not_empty},
    nested("jsonPatchOverrides", Written::if_not_empty, patch_operation)};
constexpr std::array override_policy{nested("overrideRules", Written::always, override_rule)};
constexpr std::array placement{Field{"name"}, Field{"scope", Written::if_not_empty}};
constexpr std::array resource_selector{Field{"group"}, Field{"version"}, Field{"kind"},
                                       Field{"name"}};
constexpr std::array cluster_resource_selector{
    Field{"group"},
    Field{"version"},
    Field{"kind"},
    Field{"name", Written::if_not_empty},
    nested("labelSelector", Written::if_present, label_selector),
    Field{"selectionScope", Written::if_not_empty}};
constexpr std::array namespaced_spec{
    nested("placement", Written::if_present, placement),
    nested("resourceSelectors", Written::always, resource_selector),
    nested("policy", Written::always, override_policy)};
constexpr std::array cluster_spec{
    nested("placement", Written::if_present, placement),
    nested("clusterResourceSelectors", Written::always, cluster_resource_selector),
    nested("policy", Written::always, override_policy)};

bool is_blank(const Json& value) {
  return (value.is_string() && value.get_string().empty()) ||
         (value.is_array() && value.get_array().empty()) ||
         (value.is_object() && value.get_object().empty());
}

void append_shaped(std::string& out, const Json& value, std::span<const Field> shape);

void append_field(std::string& out, const JsonObject& object, const Field& field) {
  const Json* value = object.if_contains(field.name);
  const bool absent = value == nullptr || value->is_null();
  if (field.written == Written::if_present && absent) return;
  if (field.written == Written::if_not_empty && (absent || is_blank(*value))) return;
  if (out.back() != '{') out += ',';
  out.append("\"").append(field.name).append("\":");
  if (absent) {
    out += field.written == Written::always_text ? R"("")" : "null";
  } else {
    append_shaped(out, *value, {field.first_member, field.members});
  }
}

void append_shaped(std::string& out, const Json& value, std::span<const Field> shape) {
  if (shape.empty() || !value.is_structured()) {
    append_go_json(out, value);
  } else if (value.is_array()) {
    out += '[';
    for (const Json& element : value.get_array()) {
      if (out.back() != '[') out += ',';
      append_shaped(out, element, shape);
    }
    out += ']';
  } else {
    out += '{';
    for (const Field& field : shape) append_field(out, value.get_object(), field);
    out += '}';
  }
}

}  // namespace

std::string hashed_text(Scope scope, const Json& spec) {
  std::string text;
  append_shaped(text, spec, scope == Scope::cluster ? cluster_spec : namespaced_spec);
  return text;
}

std::string stored_hash(Scope scope, const Json& spec) {
  return encode_base64(sha256_hex(hashed_text(scope, spec)));
}

}  // namespace keelson::loops::overrides
