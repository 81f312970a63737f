#include "model/entry/json_scanner.hpp"

#include <keelson/text.hpp>
#include "model/entry/packed_strings.hpp"
#include "model/protobuf/to_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace keelson::detail {
namespace {

/// Indexes into a picker. The recipe's own pointers follow `first_declared`.
namespace pick {
enum : std::uint8_t {
  event_type,
  object,
  kind,
  metadata,
  ns,
  name,
  uid,
  version,
  generation,
  deletion,
  labels,
  owners,
  managed_fields,
  first_declared,
};
}  // namespace pick

JsonPicker picker_under(const std::string& root, const std::vector<std::string>& declared) {
  std::vector<std::string> pointers{"/type", root, root + "/kind", root + "/metadata"};
  for (const char* member : {"namespace", "name", "uid", "resourceVersion", "generation",
                             "deletionTimestamp", "labels", "ownerReferences", "managedFields"}) {
    pointers.push_back(root + "/metadata/" + member);
  }
  for (const std::string& pointer : declared) pointers.push_back(root + pointer);
  return JsonPicker{pointers};
}

std::string type_members_of(const Kind& kind) {
  return fmt::format(R"("kind":{},"apiVersion":{},)", to_text(Json(kind.name)),
                     to_text(Json(kind.api_version())));
}

bool is_type_or_metadata(std::string_view pointer) {
  const std::string_view member = pointer.substr(0, pointer.find('/', 1));
  return member == "/metadata" || member == "/kind" || member == "/apiVersion";
}

/// Appends `text` less the member `"managedFields":value` and one comma. `value` is a view into it.
void append_without_managed_fields(std::string& out, std::string_view text,
                                   std::string_view value) {
  constexpr std::string_view name = R"("managedFields")";
  if (value.empty()) return void(out += text);
  const auto start = static_cast<std::size_t>(value.data() - text.data());
  const std::size_t name_at = text.rfind(name, start);
  if (name_at == std::string_view::npos) return void(out += text);
  std::string_view before = trim(text.substr(0, name_at));
  std::string_view after = trim(text.substr(start + value.size()));
  if (before.ends_with(',')) {
    before.remove_suffix(1);
  } else if (after.starts_with(',')) {
    after.remove_prefix(1);
  }
  out.append(before).append(after);
}

}  // namespace

JsonScanner::JsonScanner(const EntryRecipe& recipe)
    : recipe_(&recipe),
      type_members_(type_members_of(recipe.kind)),
      object_picker_(picker_under("", recipe.pointers)),
      event_picker_(picker_under("/object", recipe.pointers)),
      owner_picker_({"/apiVersion", "/kind", "/name", "/uid", "/controller"}) {}

const Scan& JsonScanner::scan(JsonPicker& picker, Frame frame) {
  const auto valid = picker.pick(frame.text);
  picked_ = &picker;
  scan_ = {.object = picker[pick::object],
           .ns = unquote(picker[pick::ns], unescaped_[0]),
           .name = unquote(picker[pick::name], unescaped_[1]),
           .uid = unquote(picker[pick::uid], unescaped_[2]),
           .resource_version = unquote(picker[pick::version], unescaped_[3])};
  if (frame.oversized) {
    scan_.problem = larger_than(frame.text.size());
  } else if (!valid) {
    scan_.problem = valid.error().message;
  }
  return scan_;
}

const Scan& JsonScanner::scan_event(Frame frame) {
  scan(event_picker_, frame);
  scan_.event = event_kind(unquote(event_picker_[pick::event_type], unescaped_[4]));
  return scan_;
}

void JsonScanner::pack_labels(std::string& out) {
  split_container((*picked_)[pick::labels], parts_);
  for (const std::string_view part : parts_) pack_string(out, unquote(part, unescaped_[4]));
}

void JsonScanner::pack_owners(std::string& out) {
  split_container((*picked_)[pick::owners], parts_);
  for (const std::string_view owner : parts_) {
    if (!owner_picker_.pick(owner)) continue;
    for (std::size_t member = 0; member < 5; ++member) {
      pack_string(out, unquote(owner_picker_[member], unescaped_[4]));
    }
  }
}

void JsonScanner::pack_fields(std::string& out) {
  for (std::size_t index = 0; index < recipe_->pointers.size(); ++index) {
    // A server that cannot send metadata alone sends the whole object.
    const bool cut = recipe_->metadata_only && !is_type_or_metadata(recipe_->pointers[index]);
    const std::string_view json = cut ? "" : (*picked_)[pick::first_declared + index];
    pack_string(out, json.empty() ? std::nullopt : std::optional{unquote(json, unescaped_[4])});
  }
}

void JsonScanner::append_object(std::string& out) const {
  const JsonPicker& found = *picked_;
  out += '{';
  if (recipe_->metadata_only) {
    out.append(type_members_).append(R"("metadata":)");
    append_without_managed_fields(out, found[pick::metadata], found[pick::managed_fields]);
    out += '}';
    return;
  }
  if (found[pick::kind].empty()) out += type_members_;
  append_without_managed_fields(out, scan_.object.substr(1), found[pick::managed_fields]);
}

void JsonScanner::append_own_applies(std::string& out) {
  const std::string_view records = (*picked_)[pick::managed_fields];
  if (recipe_->field_managers.empty() || records.find("Apply") == std::string_view::npos) {
    return;
  }
  split_container(records, parts_);
  JsonPicker record{{"/manager", "/operation"}};
  char separator = '[';
  for (const std::string_view text : parts_) {
    if (!record.pick(text) || record[1] != R"("Apply")") continue;
    if (std::ranges::count(recipe_->field_managers, unquote(record[0], unescaped_[4])) == 0)
      continue;
    out.append(1, std::exchange(separator, ',')).append(text);
  }
  if (separator == ',') out += ']';
}

void JsonScanner::extract(EntryParts& parts) {
  const std::string_view generation = (*picked_)[pick::generation];
  std::from_chars(generation.data(), generation.data() + generation.size(), parts.generation);
  parts.deleting = !(*picked_)[pick::deletion].empty();
  pack_labels(parts.labels);
  pack_owners(parts.owners);
  pack_fields(parts.fields);
  if (scan_.problem) return;
  append_object(parts.object);
  append_own_applies(parts.applies);
}

std::string with_type(Frame frame, const Kind& kind, bool metadata_only) {
  const std::string_view item = frame.text;
  if (frame.message != nullptr) {
    std::string json;
    json.reserve(2 * item.size());
    append_json_object(json, *frame.message, item, &kind);
    return json;
  }
  JsonPicker picker{{"/kind", "/metadata"}};
  if (!picker.pick(item) || picker[1].empty()) return std::string{item};
  if (metadata_only) return fmt::format(R"({{{}"metadata":{}}})", type_members_of(kind), picker[1]);
  if (!picker[0].empty()) return std::string{item};
  return fmt::format("{{{}{}", type_members_of(kind), item.substr(1));
}

}  // namespace keelson::detail
