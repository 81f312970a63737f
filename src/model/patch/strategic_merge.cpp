#include <keelson/merge.hpp>
#include "model/schema/api_schema.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

/// What is known of a value: it is one of the program's own, a built-in message, or neither.
struct MergeSchema {
  const Shape* shape = nullptr;
  const ApiMessage* message = nullptr;  ///< Of the value, or of its elements.
  const ApiField* field = nullptr;

  static MergeSchema of(const Shape& shape) {
    if (shape.form == Shape::Form::built_in) return {.message = &message_named(shape.message)};
    return {.shape = &shape};
  }

  [[nodiscard]] bool is_map() const { return field != nullptr && field->shape == FieldShape::map; }

  [[nodiscard]] MergeSchema member(std::string_view name) const {
    if (is_map()) return {.message = message};
    if (message != nullptr) {
      const ApiField* found = message->flat_field(name);
      return {.message = found != nullptr ? found->message : nullptr, .field = found};
    }
    if (shape != nullptr && shape->form == Shape::Form::map) return of(shape->element());
    if (shape == nullptr || shape->form != Shape::Form::structure) return {};
    const auto named = shape->named();
    const auto found = std::ranges::find(named, name, &NamedMember::name);
    if (found == named.end()) return {};
    const ShapeMember& own = shape->members[found->row];
    if (own.owner_message == nullptr) return of(own.shape());
    return MergeSchema{.message = &message_named(own.owner_message)}.member(name);
  }

  [[nodiscard]] bool merges_elements() const {
    return field != nullptr && field->patch_strategy == PatchStrategy::merge;
  }

  /// Whether a member is one of several, of which the server takes only one.
  [[nodiscard]] bool is_alternative(std::string_view name) const {
    if (message == nullptr || is_map()) return false;
    const std::string_view type = message->name;
    if (type == "core.v1.EnvVar" || type == "core.v1.Volume") return name != "name";
    if (type == "core.v1.Probe") return message->field(name) == nullptr;
    return type == "core.v1.EnvVarSource" || type == "core.v1.LifecycleHandler";
  }

  /// Whether a member says which of the others may be set, as "Recreate" rules out `rollingUpdate`.
  [[nodiscard]] bool is_discriminator(std::string_view name) const {
    if (message == nullptr || is_map() || name != "type") return false;
    const std::string_view type = message->name;
    return (type.starts_with("apps.") && type.ends_with("Strategy")) ||
           type == "core.v1.SeccompProfile" || type == "core.v1.AppArmorProfile";
  }
};

void merge_value(const MergeSchema& schema, Json& base, const Json& overrides);

void merge_members(const MergeSchema& schema, JsonObject& base, const JsonObject& overrides) {
  const bool chooses = std::ranges::any_of(
      overrides, [&](const auto& member) { return schema.is_alternative(member.key()); });
  const Json* type = overrides.if_contains("type");
  const bool retyped = type != nullptr && schema.is_discriminator("type") &&
                       base.contains("type") && base.at("type") != *type;
  JsonObject kept;
  for (auto& member : base) {
    const bool displaced = retyped || (chooses && schema.is_alternative(member.key()));
    if (!displaced || overrides.contains(member.key()))
      kept.emplace(member.key(), std::move(member.value()));
  }
  base = std::move(kept);
  for (const auto& member : overrides)
    merge_value(schema.member(member.key()), base[member.key()], member.value());
}

/// The override's elements keep their order, and so do the others. Of two that stand next in line,
/// the base's goes first only if it did so in the base.
void merge_elements(const MergeSchema& schema, JsonArray& base, const JsonArray& overrides) {
  const auto key_of = [key = schema.field->patch_key](const Json& element) {
    if (key == nullptr) return element;
    const Json* value = element.is_object() ? element.get_object().if_contains(key) : nullptr;
    return value != nullptr ? *value : Json();
  };
  struct Placed {
    Json value;
    std::optional<std::size_t> place_in_base;
  };
  std::vector<Placed> patched;
  std::vector<bool> taken(base.size());
  for (const Json& element : overrides) {
    Placed& next = patched.emplace_back();
    for (std::size_t place = 0; place < base.size() && !next.place_in_base; ++place) {
      if (taken[place] || key_of(base[place]) != key_of(element)) continue;
      taken[place] = true;
      next = {base[place], place};
    }
    merge_value({.message = schema.message}, next.value, element);
  }

  JsonArray merged;
  std::size_t unplaced = 0;
  const auto place_base_until = [&](std::size_t end) {
    for (; unplaced < end; ++unplaced) {
      if (!taken[unplaced]) merged.push_back(std::move(base[unplaced]));
    }
  };
  for (Placed& next : patched) {
    place_base_until(next.place_in_base.value_or(0));
    merged.push_back(std::move(next.value));
  }
  place_base_until(base.size());
  base = std::move(merged);
}

void merge_value(const MergeSchema& schema, Json& base, const Json& overrides) {
  if (base.is_object() && overrides.is_object()) {
    merge_members(schema, base.get_object(), overrides.get_object());
  } else if (base.is_array() && overrides.is_array() && schema.merges_elements()) {
    merge_elements(schema, base.get_array(), overrides.get_array());
  } else {
    base = overrides;
  }
}

}  // namespace

void merge_by_shape(const Shape& shape, Json& base, const Json& overrides) {
  merge_value(MergeSchema::of(shape), base, overrides);
}

}  // namespace keelson::detail
