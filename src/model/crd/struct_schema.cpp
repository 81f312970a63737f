#include "model/crd/struct_schema.hpp"

#include "model/crd/built_in_schema.hpp"
#include "model/crd/schema_checks.hpp"

#include <fmt/format.h>
#include <boost/core/demangle.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

using Form = Shape::Form;
constexpr const char* rules_keyword = "x-kubernetes-validations";

std::string type_name(const std::type_info& type) { return boost::core::demangle(type.name()); }

Error misplaced_member(const MemberId& member) {
  if (member.name.empty()) {
    return {Errc::bad_input, fmt::format("a member of {} is named that its BOOST_DESCRIBE_STRUCT "
                                         "leaves out",
                                         type_name(*member.owner))};
  }
  return {Errc::bad_input, fmt::format("{}::{} is no part of it, or is inside a built-in struct",
                                       type_name(*member.owner), member.name)};
}

JsonObject integer_schema(const Shape& shape) {
  constexpr std::uint64_t largest_int32 = std::numeric_limits<std::int32_t>::max();
  constexpr std::uint64_t largest_uint32 = std::numeric_limits<std::uint32_t>::max();
  JsonObject schema{{"type", "integer"},
                    {"format", shape.highest <= largest_int32 ? "int32" : "int64"}};
  // The server checks no format of an integer, and what the struct cannot hold would not decode.
  if (shape.lowest == 0 || shape.highest <= largest_uint32) schema["minimum"] = shape.lowest;
  if (shape.highest <= largest_uint32) schema["maximum"] = shape.highest;
  return schema;
}

/// "Kubernetes' PodSpec (core/v1)." for "core.v1.PodSpec".
std::string message_description(std::string_view message) {
  const std::size_t group_end = message.find('.');
  const std::size_t version_end = message.rfind('.');
  return fmt::format("Kubernetes' {} ({}/{}).", message.substr(version_end + 1),
                     message.substr(0, group_end),
                     message.substr(group_end + 1, version_end - group_end - 1));
}

void add_rule_to(JsonObject& schema, Json rule) {
  Json& rules = schema[rules_keyword];
  (rules.is_array() ? rules.get_array() : rules.emplace_array()).push_back(std::move(rule));
}

/// A property's name as CEL spells it, or nothing if it cannot.
std::optional<std::string> cel_name(std::string_view name) {
  static constexpr std::string_view reserved =
      " true false null in as break const continue else for function if import let loop package "
      "namespace return var void while ";
  if (reserved.find(fmt::format(" {} ", name)) != std::string_view::npos)
    return fmt::format("__{}__", name);
  const bool plain = name.find("__") == std::string_view::npos &&
                     std::ranges::all_of(name, [](unsigned char letter) {
                       return std::isalnum(letter) != 0 || letter == '_';
                     });
  return plain ? std::optional{std::string{name}} : std::nullopt;
}

class SchemaWriter {
 public:
  explicit SchemaWriter(const CrdPlan& plan) : plan_(&plan) {}

  Result<StructSchema> write() && {
    auto root = value(*plan_->shape, "");
    if (!root) return root.error();
    for (const auto& noted : plan_->member_notes) {
      if (std::ranges::count(places_, noted.first, &MemberPlace::member) == 0)
        return misplaced_member(noted.first);
    }
    for (const auto& noted : plan_->type_notes) {
      if (std::ranges::none_of(seen_, [&](const auto* type) { return *type == *noted.first; }))
        return Error{Errc::bad_input, type_name(*noted.first) + " is no part of it"};
    }
    return StructSchema{std::move(*root), std::move(places_)};
  }

 private:
  /// With what has been said of its type.
  Result<JsonObject> value(const Shape& shape, const std::string& path) {
    auto schema = bare_value(shape, path);
    seen_.push_back(shape.type);
    for (const auto& [type, notes] : plan_->type_notes) {
      if (!schema || *type != *shape.type) continue;
      if (auto added = add_notes(*schema, notes, shape, path); !added) return added.error();
    }
    return schema;
  }

  Result<JsonObject> bare_value(const Shape& shape, const std::string& path) {
    switch (shape.form) {
      case Form::integer: return integer_schema(shape);
      case Form::enumeration: return JsonObject{{"type", "string"}, {"enum", shape.json()}};
      case Form::list:
      case Form::map: return collection(shape, path);
      case Form::structure: return structure(shape, path);
      case Form::built_in: {
        JsonObject schema{{"description", message_description(shape.message)}};
        for (auto& keyword : message_schema(message_named(shape.message)))
          schema.emplace(keyword.key(), std::move(keyword.value()));
        return schema;
      }
      case Form::own_codec: break;
      default: return simple_schema(shape.form);
    }
    const Json given = shape.json != nullptr ? shape.json() : Json();
    if (given.is_object()) return given.get_object();
    return schema_error(path, fmt::format("Codec<{}> needs a `static Json schema()` that gives an "
                                          R"(object such as {{"type": "string"}})",
                                          type_name(*shape.type)));
  }

  Result<JsonObject> collection(const Shape& shape, const std::string& path) {
    auto element = value(shape.element(), path + "[]");
    if (!element) return element;
    if (shape.form == Form::map)
      return JsonObject{{"type", "object"}, {"additionalProperties", std::move(*element)}};
    JsonObject list{{"type", "array"}, {"items", std::move(*element)}};
    if (shape.element().form == Form::condition) {
      list["x-kubernetes-list-type"] = "map";
      list["x-kubernetes-list-map-keys"] = JsonArray{"type"};
    }
    return list;
  }

  Result<JsonObject> structure(const Shape& shape, const std::string& path) {
    if (std::ranges::count(holders_, &shape) > 0) {
      return schema_error(path, type_name(*shape.type) +
                                    " holds itself, which no definition can say: use Json here");
    }
    holders_.push_back(&shape);
    JsonObject schema{{"type", "object"}, {"properties", JsonObject{}}};
    if (shape.is_kind) add_type_properties(schema["properties"].as_object());
    const Json defaults = shape.json();
    for (const NamedMember& named : shape.named()) {
      const Json* initial = defaults.as_object().if_contains(named.name);
      auto added = add_property(schema, named.name, shape.members[named.row], initial, path);
      if (!added) return added.error();
    }
    holders_.pop_back();
    return schema;
  }

  /// `initial` is what a default-constructed struct writes for it, if anything.
  Result<void> add_property(JsonObject& holder, const std::string& name, const ShapeMember& member,
                            const Json* initial, const std::string& holder_path) {
    const std::string path = holder_path + '.' + name;
    const Shape& shape = member.shape();
    if (path == ".metadata") {
      holder["properties"].as_object()[name] = JsonObject{{"type", "object"}};
      return {};
    }
    places_.push_back({member.id, path, shape.form});
    const ApiField* inherited = member.owner_message == nullptr
                                    ? nullptr
                                    : message_named(member.owner_message).flat_field(name);
    auto schema = inherited != nullptr ? field_schema(*inherited) : value(shape, path);
    if (!schema) return schema.error();

    static const SchemaNotes nothing;
    const auto noted = std::ranges::find(plan_->member_notes, member.id,
                                         [](const auto& one) { return one.first; });
    const SchemaNotes& notes = noted == plan_->member_notes.end() ? nothing : noted->second;
    if (auto added = add_notes(*schema, notes, shape, path); !added) return added;

    const bool needed_spec = path == ".spec" && !member.optional && schema->contains("required");
    const MemberUse use{.shape = &shape,
                        .optional = member.optional,
                        .required = notes.required || needed_spec,
                        .initial = path == ".status" ? nullptr : initial};
    if (auto settled = settle_default(*schema, use, path); !settled) return settled;
    if (use.required) require_property(holder, name);
    if (const auto spelled = cel_name(name); notes.immutable && !use.required && spelled) {
      add_rule_to(holder,
                  JsonObject{{"rule", fmt::format("!has(oldSelf.{0}) || has(self.{0})", *spelled)},
                             {"message", name + " cannot be removed"}});
    }
    holder["properties"].as_object()[name] = std::move(*schema);
    return {};
  }

  static Result<void> add_notes(JsonObject& schema, const SchemaNotes& notes, const Shape& shape,
                                const std::string& path) {
    for (const auto& keyword : notes.keywords) {
      if (keyword.key() == rules_keyword && keyword.value().is_array()) {
        for (const Json& rule : keyword.value().get_array()) add_rule_to(schema, rule);
      } else {
        schema[keyword.key()] = keyword.value();
      }
    }
    if (notes.immutable)
      add_rule_to(schema,
                  JsonObject{{"rule", "self == oldSelf"}, {"message", "it cannot be changed"}});
    if (notes.elements) {
      JsonObject& each =
          schema[shape.form == Form::map ? "additionalProperties" : "items"].as_object();
      if (auto added = add_notes(each, *notes.elements, shape.element(), path + "[]"); !added)
        return added;
    }
    if (!notes.list_keys.empty()) {
      if (auto keyed = add_list_keys(schema, notes.list_keys, shape.element(), path); !keyed)
        return keyed;
    }
    return check_keywords(schema, path);
  }

  static Result<void> add_list_keys(JsonObject& list, const std::vector<MemberId>& keys,
                                    const Shape& element, const std::string& path) {
    JsonObject& items = list["items"].as_object();
    JsonArray names;
    for (const MemberId& key : keys) {
      // A built-in struct's shape has no members.
      std::string name = camel_case(key.name);
      const ShapeMember* member = nullptr;
      for (const NamedMember& named :
           element.named != nullptr ? element.named() : std::span<const NamedMember>{}) {
        if (element.members[named.row].id != key) continue;
        name = named.name;
        member = &element.members[named.row];
      }
      const Json* property = items.at("properties").as_object().if_contains(name);
      if (property == nullptr) return misplaced_member(key).during(path);
      const std::string place = fmt::format("{}[].{}", path, name);
      if (auto usable = check_list_key(property->as_object(), member, place); !usable)
        return usable;
      if (!property->as_object().contains("default")) require_property(items, name);
      names.emplace_back(name);
    }
    list["x-kubernetes-list-type"] = "map";
    list["x-kubernetes-list-map-keys"] = std::move(names);
    return {};
  }

  const CrdPlan* plan_;
  std::vector<const Shape*> holders_;
  std::vector<const std::type_info*> seen_;
  std::vector<MemberPlace> places_;
};

}  // namespace

Result<MemberPlace> StructSchema::place_of(const MemberId& member) const {
  std::vector<MemberPlace> found;
  std::ranges::copy_if(places, std::back_inserter(found),
                       [&](const MemberPlace& place) { return place.member == member; });
  if (found.empty()) return misplaced_member(member);
  if (found.size() > 1)
    return schema_error(found[0].path, "the same member is also at " + found[1].path);
  if (found[0].path.find("[]") != std::string::npos)
    return schema_error(found[0].path, "it is inside a list or a map");
  return found[0];
}

Result<StructSchema> schema_of(const CrdPlan& plan) { return SchemaWriter{plan}.write(); }

}  // namespace keelson::detail
