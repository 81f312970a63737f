#include "model/patch/partial_write.hpp"

#include <keelson/codec.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

bool is_header_field(std::string_view name) {
  return name == "apiVersion" || name == "kind" || name == "metadata";
}

/// Whether a write in this scope sets this top-level field.
bool is_payload(std::string_view name, const ApplyScope& scope) {
  if (scope.subresource == "status") return name == "status";
  return !is_header_field(name) && (name != "status" || !scope.status_is_apart);
}

/// The top-level fields that the manager holds through its applies.
std::vector<std::string> applied_top_fields(const Json& stored, const ApplyScope& scope) {
  std::vector<std::string> names;
  const Json* records = find_at(stored, "/metadata/managedFields");
  const Json* record = records != nullptr ? apply_record(*records, scope) : nullptr;
  const Json* owned = record != nullptr ? find_at(*record, "/fieldsV1") : nullptr;
  if (owned == nullptr || !owned->is_object()) return names;
  for (const auto& member : owned->get_object()) {
    if (member.key().starts_with("f:")) names.emplace_back(member.key().substr(2));
  }
  return names;
}

/// "spec.ports[0].name" becomes "/spec/ports/0/name".
std::string pointer_of_field(std::string_view field) {
  std::string pointer;
  while (!field.empty()) {
    const bool bracketed = field.starts_with('[');
    if (bracketed || field.starts_with('.')) field.remove_prefix(1);
    const std::string_view segment = field.substr(0, field.find_first_of(bracketed ? "]" : ".["));
    pointer += '/' + escape_pointer(segment);
    field.remove_prefix(std::min(field.size(), segment.size() + (bracketed ? 1 : 0)));
  }
  return pointer;
}

}  // namespace

Json type_and_metadata(const Json& object) {
  JsonObject kept;
  if (!object.is_object()) return kept;
  for (const auto& member : object.get_object()) {
    if (is_header_field(member.key())) kept.insert(member);
  }
  return kept;
}

bool is_bare_metadata(const Json& body) {
  return !string_at(body, "/metadata/uid").empty() &&
         !string_at(body, "/metadata/creationTimestamp").empty() &&
         std::ranges::all_of(body.get_object(),
                             [](const auto& member) { return is_header_field(member.key()); });
}

std::optional<std::string> field_erased_by_put(const Json& stored, const ApplyScope& scope) {
  if (!stored.is_object()) return std::nullopt;
  for (const auto& member : stored.get_object()) {
    if (is_payload(member.key(), scope) && !is_empty_value(member.value()))
      return std::string{member.key()};
  }
  return std::nullopt;
}

std::optional<std::string> field_harmed_by_apply(const Json& wanted, const Json& blank,
                                                 const Json& stored, const ApplyScope& scope) {
  for (std::string& name : applied_top_fields(stored, scope)) {
    if (is_payload(name, scope) && !wanted.get_object().contains(name)) return std::move(name);
  }
  if (!blank.is_object()) return std::nullopt;
  for (const auto& member : blank.get_object()) {
    const Json* sent = wanted.get_object().if_contains(member.key());
    if (is_payload(member.key(), scope) && sent != nullptr && same_value(*sent, member.value()))
      return std::string{member.key()};
  }
  return std::nullopt;
}

bool drop_refused_empties(Json& body, const Error& refusal, const Json& edited, const Json& zeros) {
  bool dropped = false;
  for (const ErrorCause& cause : refusal.causes) {
    const std::string pointer = pointer_of_field(cause.field);
    const Json* sent = find_at(body, pointer);
    if (sent == nullptr || sent->is_number() || sent->is_bool() || !is_empty_value(*sent) ||
        find_at(zeros, pointer) == nullptr || find_at(edited, pointer) != nullptr) {
      continue;
    }
    // It is a struct's member, so its parent is an object.
    const std::size_t last = pointer.rfind('/');
    JsonObject& parent = body.at_pointer(pointer.substr(0, last)).as_object();
    parent.erase(std::ranges::find(parent, sent, [](auto& member) { return &member.value(); }));
    dropped = true;
  }
  return dropped;
}

}  // namespace keelson::detail
