#include "model/patch/idle_apply.hpp"

#include <keelson/quantity.hpp>
#include "model/schema/api_schema.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace keelson::detail {
namespace {

// An ownership tree (FieldsV1) names a member "f:name", an element of a keyed list "k:{its key}",
// an element of a set "v:value", and the container itself ".". An empty node is a leaf: a scalar,
// or a container that is owned and replaced whole.
// A `field` is what the table knows of a value. It is null in a kind that the table lacks.

/// A map's values, like a list's elements, go by the field of their container. Nothing is known
/// inside the few that are objects.
const ApiField* field_under(const ApiField* field, std::string_view name) {
  if (field == nullptr) return nullptr;
  if (field->message == nullptr) return field;
  return field->shape == FieldShape::map ? nullptr : field->message->flat_field(name);
}

/// The server respells an amount: "1024Mi" is stored as "1Gi".
bool same_scalar(const Json& wanted, const Json& live, const ApiField* field) {
  if (same_value(wanted, live)) return true;
  if (field == nullptr || field->type != FieldType::quantity) return false;
  const auto ours = from_json<Quantity>(wanted);
  const auto stored = from_json<Quantity>(live);
  return ours && stored && *ours == *stored;
}

std::size_t owned_children(const JsonObject& owned) { return owned.size() - owned.count("."); }

/// Inside a value that is replaced whole, a member that only `live` has may be a default or may be
/// one we no longer want, and nothing tells which. This default is the one that is certain.
bool same_whole_value(const Json& wanted, const Json& live, const ApiField* field) {
  if (wanted.is_array() && live.is_array()) {
    return std::ranges::equal(wanted.get_array(), live.get_array(),
                              [&](const Json& ours, const Json& stored) {
                                return same_whole_value(ours, stored, field);
                              });
  }
  if (!wanted.is_object() || !live.is_object()) return same_scalar(wanted, live, field);
  const JsonObject& mine = wanted.get_object();
  const bool defaulted_version = mine.contains("fieldPath") && !mine.contains("apiVersion") &&
                                 string_at(live, "/apiVersion") == "v1";
  return mine.size() + (defaulted_version ? 1 : 0) == live.get_object().size() &&
         std::ranges::all_of(mine, [&](const auto& member) {
           const Json* other = live.get_object().if_contains(member.key());
           return other != nullptr &&
                  same_whole_value(member.value(), *other, field_under(field, member.key()));
         });
}

bool settled(const Json& wanted, const Json* live, const Json& owned, const ApiField* field);

bool members_settled(const JsonObject& wanted, const JsonObject& live, const JsonObject& owned,
                     const ApiField* field) {
  return wanted.size() == owned_children(owned) &&
         std::ranges::all_of(wanted, [&](const auto& member) {
           const Json* ours = owned.if_contains("f:" + std::string{member.key()});
           return ours != nullptr && settled(member.value(), live.if_contains(member.key()), *ours,
                                             field_under(field, member.key()));
         });
}

/// Whether a part of a list's key that an element leaves out can have become `value`.
bool may_default_to(const Json& value, std::string_view part, const ApiField* list) {
  if (list == nullptr) return true;
  const auto key = std::ranges::find(list->list_keys, part, &ListKey::name);
  return key != list->list_keys.end() && key->default_json == to_text(value);
}

/// Whether `element` has the key. One that is `wanted` may leave a part of it to a default.
bool has_key(const Json& element, const Json& key, bool wanted, const ApiField* list) {
  if (!key.is_object() || !element.is_object()) return same_value(element, key);
  return std::ranges::all_of(key.get_object(), [&](const auto& part) {
    const Json* found = element.get_object().if_contains(part.key());
    if (found != nullptr) return same_value(*found, part.value());
    return wanted && may_default_to(part.value(), part.key(), list);
  });
}

bool elements_settled(const JsonArray& wanted, const JsonArray& live, const JsonObject& owned,
                      const ApiField* field) {
  struct OwnedElement {
    Json key;
    const Json* fields;
  };
  std::vector<OwnedElement> ours;
  for (const auto& member : owned) {
    if (member.key() == ".") continue;
    auto key = parse_json(member.key().substr(std::min<std::size_t>(2, member.key().size())));
    if (!key) return false;
    ours.push_back({std::move(*key), &member.value()});
  }
  if (ours.size() != wanted.size()) return false;

  // An apply also puts our elements in our order, so each must come after the one before.
  const Json* next_live = live.begin();
  for (const Json& element : wanted) {
    const auto mine = [&](const OwnedElement& one) {
      return has_key(element, one.key, true, field);
    };
    if (std::ranges::count_if(ours, mine) != 1) return false;
    const OwnedElement& match = *std::ranges::find_if(ours, mine);
    next_live = std::find_if(next_live, live.end(), [&](const Json& one) {
      return has_key(one, match.key, false, field);
    });
    if (next_live == live.end() || !settled(element, next_live, *match.fields, field)) return false;
    ++next_live;
  }
  return true;
}

bool settled(const Json& wanted, const Json* live, const Json& owned, const ApiField* field) {
  if (!owned.is_object()) return false;
  // Whoever removes a field takes it from us. So if it is ours and absent, the server left it out.
  if (live == nullptr) return owned_children(owned.get_object()) == 0 && is_empty_value(wanted);
  if (owned_children(owned.get_object()) == 0) return same_whole_value(wanted, *live, field);
  if (wanted.is_object() && live->is_object()) {
    return members_settled(wanted.get_object(), live->get_object(), owned.get_object(), field);
  }
  return wanted.is_array() && live->is_array() &&
         elements_settled(wanted.get_array(), live->get_array(), owned.get_object(), field);
}

/// The part of `wanted` that the server tracks ownership of.
JsonObject tracked_part(JsonObject wanted, const ApplyScope& scope) {
  if (scope.subresource == "status") {
    JsonObject status;
    if (Json* found = wanted.if_contains("status")) status.emplace("status", std::move(*found));
    return status;
  }
  wanted.erase("apiVersion");
  wanted.erase("kind");
  if (scope.status_is_apart) wanted.erase("status");
  if (Json* metadata = wanted.if_contains("metadata");
      metadata != nullptr && metadata->is_object()) {
    for (const char* name :
         {"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp"}) {
      metadata->get_object().erase(name);
    }
    if (metadata->get_object().empty()) wanted.erase("metadata");
  }
  return wanted;
}

}  // namespace

const Json* apply_record(const Json& records, const ApplyScope& scope) {
  if (!records.is_array()) return nullptr;
  const auto* record = std::ranges::find_if(records.get_array(), [&](const Json& one) {
    return string_at(one, "/manager") == scope.field_manager &&
           string_at(one, "/operation") == "Apply" &&
           string_at(one, "/subresource") == scope.subresource;
  });
  return record == records.get_array().end() ? nullptr : record;
}

bool apply_is_idle(Json wanted, const Json& live, const Json& records, const ApplyScope& scope) {
  if (!wanted.is_object() || !live.is_object() || !records.is_array()) return false;
  if (!scope.subresource.empty() && scope.subresource != "status") return false;
  // A precondition that would fail must be sent, so that the caller hears of it.
  for (const char* pointer : {"/apiVersion", "/metadata/uid", "/metadata/resourceVersion"}) {
    const std::string_view expected = string_at(wanted, pointer);
    if (!expected.empty() && expected != string_at(live, pointer)) return false;
  }
  const Json* record = apply_record(records, scope);
  const ApiField root{
      .type = FieldType::message,
      .message = message_of({string_at(live, "/apiVersion"), string_at(live, "/kind")})};
  const JsonObject tracked = tracked_part(std::move(wanted.get_object()), scope);
  if (record == nullptr) return tracked.empty();
  const Json* owned = find_at(*record, "/fieldsV1");
  return owned != nullptr && owned->is_object() &&
         string_at(*record, "/apiVersion") == string_at(live, "/apiVersion") &&
         members_settled(tracked, live.get_object(), owned->get_object(),
                         root.message != nullptr ? &root : nullptr);
}

}  // namespace keelson::detail
