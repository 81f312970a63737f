#include "model/crd/schema_checks.hpp"

#include "model/crd/built_in_schema.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

using Form = Shape::Form;

constexpr std::array<std::pair<const char*, const char*>, 4> bound_keywords{
    {{"minimum", "maximum"},
     {"minLength", "maxLength"},
     {"minItems", "maxItems"},
     {"minProperties", "maxProperties"}}};

std::optional<double> number_in(const JsonObject& schema, std::string_view keyword) {
  const Json* value = schema.if_contains(keyword);
  if (value == nullptr || !value->is_number()) return std::nullopt;
  return value->to_number<double>();
}

/// What the bounds apply to: a number itself, or a size.
double measure_of(const Json& value) {
  if (value.is_number()) return value.to_number<double>();
  if (value.is_array()) return static_cast<double>(value.get_array().size());
  if (value.is_object()) return static_cast<double>(value.get_object().size());
  if (!value.is_string()) return 0;
  const auto starts_character = [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; };
  return static_cast<double>(std::ranges::count_if(value.get_string(), starts_character));
}

/// The keyword that a value breaks, as far as bounds and enums go. Empty if none.
std::string_view keyword_broken_by(const Json& value, const JsonObject& schema) {
  const double measure = measure_of(value);
  for (const auto& [lowest, highest] : bound_keywords) {
    if (measure < number_in(schema, lowest).value_or(measure)) return lowest;
    if (measure > number_in(schema, highest).value_or(measure)) return highest;
  }
  const Json* choices = schema.if_contains("enum");
  const bool unlisted = choices != nullptr && choices->is_array() &&
                        std::ranges::none_of(choices->get_array(), [&](const Json& choice) {
                          return same_value(choice, value);
                        });
  return unlisted ? "enum" : "";
}

bool is_scalar(const JsonObject& schema) {
  const Json* type = schema.if_contains("type");
  return type != nullptr ? *type != "object" && *type != "array"
                         : schema.contains("x-kubernetes-int-or-string");
}

/// A plain number or bool that is zero is left out, so a schema that needs it must forbid zero.
Result<void> check_zero_is_forbidden(const JsonObject& schema, Form form, const std::string& path) {
  if (form != Form::boolean && form != Form::integer && form != Form::number) return {};
  if (form != Form::boolean && !keyword_broken_by(Json(0), schema).empty()) return {};
  return schema_error(path, form == Form::boolean
                                ? "it is required, but a plain false is never written: make it a "
                                  "std::optional"
                                : "it is required, but a plain 0 is never written: make it a "
                                  "std::optional, or give it a minimum() above 0");
}

/// The first required member that `value` lacks and that gets no default. Empty if none.
std::string missing_from(const Json& value, const JsonObject& schema) {
  const Json* properties = schema.if_contains("properties");
  if (properties == nullptr || !value.is_object()) return {};
  for (const auto& property : properties->as_object()) {
    if (requires_property(schema, property.key()) && !value.get_object().contains(property.key()))
      return property.key();
  }
  return {};
}

}  // namespace

Error schema_error(const std::string& path, std::string cause) {
  return Error{Errc::bad_input, std::move(cause)}.during(path.empty() ? "." : path);
}

Result<void> settle_default(JsonObject& schema, const MemberUse& use, const std::string& path) {
  if (use.required) {
    if (schema.contains("default")) return schema_error(path, "it is required, yet has a default");
    if (use.optional || use.initial != nullptr) return {};
    return check_zero_is_forbidden(schema, use.shape->form, path);
  }
  const Json* given = schema.if_contains("default");
  if (given != nullptr && use.initial != nullptr && !same_value(*given, *use.initial))
    return schema_error(path, "its initialiser and its default_value() differ");
  const Json* value = given != nullptr ? given : use.initial;
  if (value == nullptr) return {};

  if (const std::string missing = missing_from(*value, schema); !missing.empty()) {
    return schema_error(path, fmt::format("it is written by default, without its required {}: make "
                                          "it required too, or a std::optional that starts empty",
                                          missing));
  }
  if (const auto broken = keyword_broken_by(*value, schema); !broken.empty())
    return schema_error(path,
                        fmt::format("its default, {}, breaks its {}", to_text(*value), broken));
  if (given != nullptr) return {};
  // Its members' own defaults say the rest. A rule might not hold of them alone.
  const bool as_members_say = use.shape->form == Form::structure && *value == use.shape->json();
  if (!as_members_say) {
    schema["default"] = *value;
  } else if (!schema.contains("x-kubernetes-validations") && !schema.contains("required")) {
    schema["default"] = JsonObject{};
  }
  return {};
}

Result<void> check_keywords(const JsonObject& schema, const std::string& path) {
  for (const auto& [lowest, highest] : bound_keywords) {
    if (schema.contains(highest) && number_in(schema, lowest) > number_in(schema, highest))
      return schema_error(path, fmt::format("its {} is above its {}", lowest, highest));
  }
  const Json* list_type = schema.if_contains("x-kubernetes-list-type");
  const Json* items = schema.if_contains("items");
  if (list_type != nullptr && *list_type == "set" && items != nullptr &&
      !is_scalar(items->as_object()))
    return schema_error(path, "list_set() is for numbers and strings: see list_keys()");
  return {};
}

Result<void> check_list_key(const JsonObject& schema, const ShapeMember* member,
                            const std::string& path) {
  if (!is_scalar(schema)) return schema_error(path, "a list's key must be a number or a string");
  if (member == nullptr || member->optional || schema.contains("default")) return {};
  return check_zero_is_forbidden(schema, member->shape().form, path);
}

}  // namespace keelson::detail
