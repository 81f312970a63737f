#include "model/crd/built_in_schema.hpp"

#include <algorithm>
#include <stdexcept>

namespace keelson::detail {
namespace {

using Form = Shape::Form;

JsonObject typed_schema(std::string_view type, std::string_view format = {}) {
  JsonObject schema{{"type", type}};
  if (!format.empty()) schema["format"] = format;
  return schema;
}

JsonObject described(JsonObject schema, std::string_view description) {
  schema["description"] = description;
  return schema;
}

JsonObject int_or_string_schema() {
  return {{"anyOf", JsonArray{typed_schema("integer"), typed_schema("string")}},
          {"x-kubernetes-int-or-string", true}};
}

JsonObject condition_schema() {
  const auto text = [](std::string_view what) { return described(typed_schema("string"), what); };
  const auto time = [](std::string_view what) {
    return described(simple_schema(Form::time), what);
  };
  JsonObject status = text("Whether it holds.");
  status["enum"] = condition_statuses();
  JsonObject schema = described(typed_schema("object"), "One thing that is known of the object.");
  schema["required"] = JsonArray{"type", "status"};
  schema["properties"] = JsonObject{
      {"type", text("What is being told, such as Ready.")},
      {"status", std::move(status)},
      {"reason", text("Why, as one word in CamelCase.")},
      {"message", text("Why, for people.")},
      {"observedGeneration",
       described(typed_schema("integer", "int64"), "The metadata.generation that was judged.")},
      {"lastTransitionTime", time("When the status last changed.")},
      {"lastProbeTime", time("When it was last checked, if that is recorded.")},
      {"lastHeartbeatTime", time("When it was last reported, if that is recorded.")},
      {"lastUpdateTime", time("When any of it last changed, if that is recorded.")}};
  return schema;
}

JsonObject element_schema(const ApiField& field) {
  switch (field.type) {
    case FieldType::string: return simple_schema(Form::string);
    case FieldType::bytes: return simple_schema(Form::bytes);
    case FieldType::boolean: return simple_schema(Form::boolean);
    case FieldType::int32: return typed_schema("integer", "int32");
    case FieldType::int64: return typed_schema("integer", "int64");
    case FieldType::time:
    case FieldType::micro_time: return simple_schema(Form::time);
    case FieldType::quantity: return simple_schema(Form::quantity);
    case FieldType::int_or_string: return simple_schema(Form::int_or_string);
    case FieldType::raw_json: return simple_schema(Form::any);
    case FieldType::string_list: return {{"type", "array"}, {"items", simple_schema(Form::string)}};
    case FieldType::message: break;
  }
  return message_schema(*field.message);
}

void add_fields(const ApiMessage& message, JsonObject& properties) {
  for (const ApiField& field : message.fields) {
    if (field.presence == Presence::inlined) {
      add_fields(*field.message, properties);
    } else if (&message != &object_meta_message() || field.name != "managedFields") {
      properties[field.name] = field_schema(field);
    }
  }
}

}  // namespace

JsonObject simple_schema(Form form) {
  switch (form) {
    case Form::boolean: return typed_schema("boolean");
    case Form::number: return typed_schema("number");
    case Form::string: return typed_schema("string");
    case Form::bytes: return typed_schema("string", "byte");
    case Form::time: return typed_schema("string", "date-time");
    case Form::int_or_string: return int_or_string_schema();
    case Form::condition: return condition_schema();
    case Form::any: return {{"x-kubernetes-preserve-unknown-fields", true}};
    case Form::embedded_object:
      return {{"type", "object"},
              {"x-kubernetes-embedded-resource", true},
              {"x-kubernetes-preserve-unknown-fields", true}};
    case Form::quantity: break;
    default: throw std::logic_error{"this form has no schema of its own"};
  }
  JsonObject quantity = int_or_string_schema();
  quantity["pattern"] =
      R"(^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$)";
  return quantity;
}

JsonObject message_schema(const ApiMessage& message) {
  JsonObject properties;
  if (std::ranges::count(api_kinds(), &message, &ApiKind::message) > 0)
    add_type_properties(properties);
  add_fields(message, properties);
  JsonObject schema = typed_schema("object");
  if (!properties.empty()) schema["properties"] = std::move(properties);
  return schema;
}

JsonObject field_schema(const ApiField& field) {
  JsonObject schema = element_schema(field);
  if (field.shape == FieldShape::map)
    schema = {{"type", "object"}, {"additionalProperties", std::move(schema)}};
  if (field.shape != FieldShape::list) {
    if (field.ownership == Ownership::atomic) schema["x-kubernetes-map-type"] = "atomic";
    return schema;
  }

  JsonObject list = typed_schema("array");
  JsonArray keys;
  for (const ListKey& key : field.list_keys) {
    keys.emplace_back(key.name);
    if (key.default_json.empty()) {
      require_property(schema, key.name);
    } else {
      schema.at("properties").at(key.name).as_object()["default"] =
          parse_json(key.default_json).value();
    }
  }
  if (!keys.empty()) {
    list["x-kubernetes-list-type"] = "map";
    list["x-kubernetes-list-map-keys"] = std::move(keys);
  } else if (field.ownership == Ownership::set && field.type != FieldType::message) {
    list["x-kubernetes-list-type"] = "set";
  }
  list["items"] = std::move(schema);
  return list;
}

void add_type_properties(JsonObject& properties) {
  properties["apiVersion"] =
      described(typed_schema("string"), "The group and version that this object is written in.");
  properties["kind"] = described(typed_schema("string"), "What sort of object this is.");
}

bool requires_property(const JsonObject& schema, std::string_view name) {
  const Json* required = schema.if_contains("required");
  return required != nullptr && required->is_array() &&
         std::ranges::count(required->get_array(), Json(name)) > 0;
}

void require_property(JsonObject& schema, std::string_view name) {
  if (requires_property(schema, name)) return;
  Json& required = schema["required"];
  (required.is_array() ? required.get_array() : required.emplace_array()).emplace_back(name);
}

}  // namespace keelson::detail
