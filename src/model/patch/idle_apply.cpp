#include "model/patch/idle_apply.hpp"

#include <keelson/quantity.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace keelson::detail {
namespace {

// An ownership tree (FieldsV1) names a member "f:name", an element of a keyed list "k:{its key}",
// an element of a set "v:value", and the container itself ".". An empty node is a leaf: a scalar,
// or a container that is owned and replaced whole.

std::size_t owned_children(const JsonObject& owned) { return owned.size() - owned.count("."); }

/// Inside a value that is replaced whole, a member that only `live` has may be a default or may be
/// one we no longer want, and nothing tells which. This default is the one that is certain.
bool same_whole_value(const Json& wanted, const Json& live) {
  if (wanted.is_array() && live.is_array()) {
    return std::ranges::equal(wanted.get_array(), live.get_array(), same_whole_value);
  }
  if (!wanted.is_object() || !live.is_object()) return same_value(wanted, live);
  const JsonObject& mine = wanted.get_object();
  const bool defaulted_version = mine.contains("fieldPath") && !mine.contains("apiVersion") &&
                                 string_at(live, "/apiVersion") == "v1";
  return mine.size() + (defaulted_version ? 1 : 0) == live.get_object().size() &&
         std::ranges::all_of(mine, [&](const auto& member) {
           const Json* other = live.get_object().if_contains(member.key());
           return other != nullptr && same_whole_value(member.value(), *other);
         });
}

bool settled(const Json& wanted, const Json* live, const Json& owned);

bool members_settled(const JsonObject& wanted, const JsonObject& live, const JsonObject& owned) {
  return wanted.size() == owned_children(owned) &&
         std::ranges::all_of(wanted, [&](const auto& member) {
           const Json* ours = owned.if_contains("f:" + std::string{member.key()});
           return ours != nullptr && settled(member.value(), live.if_contains(member.key()), *ours);
         });
}

/// Whether `element` has the key. A wanted element may leave a part of its key to a default.
bool has_key(const Json& element, const Json& key, bool may_default) {
  if (!key.is_object() || !element.is_object()) return same_value(element, key);
  return std::ranges::all_of(key.get_object(), [&](const auto& part) {
    const Json* found = element.get_object().if_contains(part.key());
    return found != nullptr ? same_value(*found, part.value()) : may_default;
  });
}

bool elements_settled(const JsonArray& wanted, const JsonArray& live, const JsonObject& owned) {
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
    const auto mine = [&](const OwnedElement& one) { return has_key(element, one.key, true); };
    if (std::ranges::count_if(ours, mine) != 1) return false;
    const OwnedElement& match = *std::ranges::find_if(ours, mine);
    next_live = std::find_if(next_live, live.end(),
                             [&](const Json& one) { return has_key(one, match.key, false); });
    if (next_live == live.end() || !settled(element, next_live, *match.fields)) return false;
    ++next_live;
  }
  return true;
}

bool settled(const Json& wanted, const Json* live, const Json& owned) {
  if (!owned.is_object()) return false;
  // Whoever removes a field takes it from us. So if it is ours and absent, the server left it out.
  if (live == nullptr) return owned_children(owned.get_object()) == 0 && is_empty_value(wanted);
  if (owned_children(owned.get_object()) == 0) return same_whole_value(wanted, *live);
  if (wanted.is_object() && live->is_object()) {
    return members_settled(wanted.get_object(), live->get_object(), owned.get_object());
  }
  return wanted.is_array() && live->is_array() &&
         elements_settled(wanted.get_array(), live->get_array(), owned.get_object());
}

/// Built-in kinds respell resource limits and requests ("1024Mi" is stored as "1Gi"), so both sides
/// are given one spelling.
void respell_quantities(Json& value, std::string_view parent = "",
                        std::string_view grandparent = "") {
  if (value.is_array()) {
    for (Json& element : value.get_array()) respell_quantities(element);
  }
  if (!value.is_object()) return;
  const bool amounts = grandparent == "resources" && (parent == "limits" || parent == "requests");
  for (auto& member : value.get_object()) {
    if (!amounts) {
      respell_quantities(member.value(), member.key(), parent);
    } else if (const auto amount = from_json<Quantity>(member.value());
               amount && amount->millis()) {
      member.value() = *amount->millis();
    }
  }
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

bool apply_is_idle(Json wanted, Json live, const Json& records, const ApplyScope& scope) {
  if (!wanted.is_object() || !live.is_object() || !records.is_array()) return false;
  if (!scope.subresource.empty() && scope.subresource != "status") return false;
  // A precondition that would fail must be sent, so that the caller hears of it.
  for (const char* pointer : {"/apiVersion", "/metadata/uid", "/metadata/resourceVersion"}) {
    const std::string_view expected = string_at(wanted, pointer);
    if (!expected.empty() && expected != string_at(live, pointer)) return false;
  }
  const Json* record = apply_record(records, scope);
  if (string_at(live, "/apiVersion").find('.') == std::string_view::npos) {
    respell_quantities(wanted);
    respell_quantities(live);
  }
  const JsonObject tracked = tracked_part(std::move(wanted.get_object()), scope);
  if (record == nullptr) return tracked.empty();
  const Json* owned = find_at(*record, "/fieldsV1");
  return owned != nullptr && owned->is_object() &&
         string_at(*record, "/apiVersion") == string_at(live, "/apiVersion") &&
         members_settled(tracked, live.get_object(), owned->get_object());
}

}  // namespace keelson::detail
