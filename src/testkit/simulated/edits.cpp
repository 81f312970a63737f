#include "testkit/simulated/edits.hpp"

#include <keelson/patch.hpp>

#include <algorithm>
#include <charconv>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

enum class Edit : std::uint8_t { add, replace, remove };

bool edit_member(JsonObject& parent, std::string_view segment, Edit edit, const Json& value) {
  std::string name;
  for (std::size_t i = 0; i < segment.size(); ++i) {
    const bool escaped = segment[i] == '~' && i + 1 < segment.size();
    if (escaped) {
      name += segment[++i] == '1' ? '/' : '~';
    } else {
      name += segment[i];
    }
  }
  if (edit != Edit::add && !parent.contains(name)) return false;
  if (edit == Edit::remove) {
    parent.stable_erase(name);
  } else {
    parent[name] = value;
  }
  return true;
}

bool edit_element(JsonArray& parent, std::string_view segment, Edit edit, const Json& value) {
  std::size_t index = parent.size();
  if (segment != "-" &&
      std::from_chars(segment.data(), segment.data() + segment.size(), index).ec != std::errc{}) {
    return false;
  }
  if (edit == Edit::add ? index > parent.size() : index >= parent.size()) return false;
  if (edit != Edit::add) parent.erase(parent.begin() + index);
  if (edit != Edit::remove) parent.insert(parent.begin() + index, value);
  return true;
}

bool run_operation(Json& target, const Json& operation) {
  const std::string_view name = string_at(operation, "/op");
  const std::string_view path = string_at(operation, "/path");
  const Json* given = find_at(operation, "/value");
  const Json value = given != nullptr ? *given : Json{};
  if (name == "test") {
    const Json* found = find_at(target, path);
    return found != nullptr ? same_value(*found, value) : value.is_null();
  }
  static const std::map<std::string_view, Edit> edits{
      {"add", Edit::add}, {"replace", Edit::replace}, {"remove", Edit::remove}};
  const auto edit = edits.find(name);
  const auto slash = path.rfind('/');
  if (edit == edits.end() || slash == std::string_view::npos) return false;

  boost::system::error_code missing;
  Json* parent = target.find_pointer(path.substr(0, slash), missing);
  if (parent == nullptr) return false;
  const std::string_view last = path.substr(slash + 1);
  if (auto* members = parent->if_object()) return edit_member(*members, last, edit->second, value);
  return parent->is_array() && edit_element(parent->get_array(), last, edit->second, value);
}

/// The FieldsV1 form of what `value` sets.
JsonObject fields_of(const Json& value) {
  JsonObject fields;
  if (!value.is_object()) return fields;
  for (const auto& [name, member] : value.get_object()) {
    fields["f:" + std::string{name}] = fields_of(member);
  }
  return fields;
}

JsonObject owned_fields(const Json& wanted, bool of_status) {
  JsonObject fields = fields_of(wanted);
  if (of_status) {
    JsonObject status;
    if (const Json* own = fields.if_contains("f:status")) status["f:status"] = *own;
    return status;
  }
  fields.erase("f:kind");
  fields.erase("f:apiVersion");
  if (Json* metadata = fields.if_contains("f:metadata")) {
    for (const char* name : {"f:name", "f:namespace", "f:uid", "f:resourceVersion"}) {
      metadata->as_object().erase(name);
    }
    if (metadata->as_object().empty()) fields.erase("f:metadata");
  }
  return fields;
}

void remove_dropped(Json& target, const Json& owned, const Json& still_owned) {
  if (!target.is_object() || !owned.is_object()) return;
  for (const auto& [field, inner] : owned.get_object()) {
    if (!field.starts_with("f:")) continue;
    Json* member = target.get_object().if_contains(field.substr(2));
    if (member == nullptr) continue;
    const Json* kept =
        still_owned.is_object() ? still_owned.get_object().if_contains(field) : nullptr;
    remove_dropped(*member, inner, kept != nullptr ? *kept : Json{});
    const bool holds_others = member->is_object() && !member->get_object().empty();
    if (kept == nullptr && !holds_others) target.get_object().stable_erase(field.substr(2));
  }
}

}  // namespace

Result<void> run_json_patch(Json& target, const Json& operations) {
  if (!operations.is_array()) return refusal(400, "a JSON patch is a list of operations");
  for (const Json& operation : operations.get_array()) {
    if (!run_operation(target, operation)) {
      return refusal(422, "this operation cannot be done: " + to_text(operation));
    }
  }
  return {};
}

void server_side_apply(Json& target, const Json& wanted, std::string_view manager,
                       std::string_view subresource) {
  const Json* recorded = find_at(target, "/metadata/managedFields");
  JsonArray entries =
      recorded != nullptr && recorded->is_array() ? recorded->get_array() : JsonArray{};
  JsonObject entry{{"manager", manager},
                   {"operation", "Apply"},
                   {"apiVersion", string_at(wanted, "/apiVersion")},
                   {"fieldsType", "FieldsV1"},
                   {"fieldsV1", owned_fields(wanted, !subresource.empty())}};
  if (!subresource.empty()) entry["subresource"] = subresource;

  auto* const earlier = std::ranges::find_if(entries, [&](const Json& other) {
    return string_at(other, "/manager") == manager && string_at(other, "/operation") == "Apply" &&
           string_at(other, "/subresource") == subresource;
  });
  if (earlier == entries.end()) {
    entries.emplace_back(std::move(entry));
  } else {
    remove_dropped(target, earlier->as_object()["fieldsV1"], entry["fieldsV1"]);
    *earlier = std::move(entry);
  }
  merge_into(target, wanted);
  Json& metadata = target.as_object()["metadata"];
  if (metadata.is_object()) metadata.get_object()["managedFields"] = std::move(entries);
}

}  // namespace keelson::testkit::simulated
