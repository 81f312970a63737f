#include "model/entry/protobuf_scanner.hpp"

#include "model/entry/packed_strings.hpp"
#include "model/protobuf/to_json.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

/// Field numbers in ObjectMeta, which is field 1 of every object.
namespace meta {
enum : std::uint8_t {
  name = 1,
  ns = 3,
  uid = 5,
  version = 6,
  generation = 7,
  deletion = 9,
  labels = 11,
  owners = 13,
  managed_fields = 17,
};
}  // namespace meta

void pack_owner(std::string& out, std::string_view owner) {
  constexpr std::uint64_t api_version = 5;
  constexpr std::uint64_t kind = 1;
  constexpr std::uint64_t name = 3;
  constexpr std::uint64_t uid = 4;
  constexpr std::uint64_t controller = 6;
  for (const std::uint64_t number : {api_version, kind, name, uid})
    pack_string(out, bytes_field(owner, number));
  pack_string(out, integer_field(owner, controller) != 0 ? "true" : "");
}

}  // namespace

ProtobufScanner::ProtobufScanner(const EntryRecipe& recipe, const ApiMessage& message)
    : recipe_(&recipe), message_(&message) {
  for (const std::string& pointer : recipe.pointers) pointers_.push_back(resolve(pointer));
}

ProtobufScanner::Pointer ProtobufScanner::resolve(std::string_view pointer) const {
  std::vector<std::uint8_t> path;
  const ApiMessage* holder = message_;
  const ApiField* field = nullptr;
  while (pointer.starts_with('/')) {
    const std::string_view step = pointer.substr(0, pointer.find('/', 1));
    field = holder->field(step.substr(1));
    if (field == nullptr) break;
    pointer.remove_prefix(step.size());
    if (pointer.empty() || field->message == nullptr || field->shape != FieldShape::one) break;
    path.push_back(field->number);
    holder = std::exchange(field, nullptr)->message;
  }
  return {std::move(path), holder, field, JsonPicker{{std::string{pointer}}}};
}

std::optional<std::string_view> ProtobufScanner::value_at(Pointer& pointer) {
  std::string_view bytes = scan_.object;
  for (const std::uint8_t number : pointer.path) bytes = bytes_field(bytes, number);
  json_.clear();
  if (pointer.field == nullptr) {
    append_json_object(json_, *pointer.holder, bytes,
                       pointer.path.empty() ? &recipe_->kind : nullptr);
  } else {
    for_each_member(*pointer.holder, bytes, [&](const WireMember& member) {
      if (member.row == pointer.field && !is_omitted(member)) append_json_member(json_, member);
      return member.row != pointer.field;
    });
  }
  if (json_.empty() || !pointer.rest.pick(json_) || pointer.rest[0].empty()) return std::nullopt;
  return unquote(pointer.rest[0], unescaped_);
}

const Scan& ProtobufScanner::scan(Frame frame) {
  scan_ = {.event = frame.event, .object = frame.text, .unwanted = frame.unwanted};
  WireReader reader{bytes_field(frame.text, 1)};
  for (WireField field; reader.next(field) && field.number <= meta::version;) {
    if (field.number == meta::name) scan_.name = field.bytes;
    if (field.number == meta::ns) scan_.ns = field.bytes;
    if (field.number == meta::uid) scan_.uid = field.bytes;
    if (field.number == meta::version) scan_.resource_version = field.bytes;
  }
  return scan_;
}

void ProtobufScanner::append_if_own_apply(std::string& out, std::string_view record) const {
  if (bytes_field(record, 2) != "Apply" ||
      std::ranges::count(recipe_->field_managers, bytes_field(record, 1)) == 0) {
    return;
  }
  out += out.empty() ? '[' : ',';
  append_json_object(out, *object_meta_message().field("managedFields")->message, record);
}

void ProtobufScanner::extract(EntryParts& parts) {
  WireReader object{scan_.object};
  WireField metadata;
  if (!object.next(metadata) || metadata.number != 1) {
    parts.object = scan_.object;
    metadata = {};
  }
  // The fields are in order, and managedFields are the last.
  std::size_t kept = 0;
  WireReader reader{metadata.bytes};
  for (WireField field; reader.next(field);) {
    switch (field.number) {
      case meta::generation: parts.generation = static_cast<std::int64_t>(field.integer); break;
      case meta::deletion: parts.deleting = !field.bytes.empty(); break;
      case meta::labels:
        pack_string(parts.labels, bytes_field(field.bytes, 1));
        pack_string(parts.labels, bytes_field(field.bytes, 2));
        break;
      case meta::owners: pack_owner(parts.owners, field.bytes); break;
      case meta::managed_fields: append_if_own_apply(parts.applies, field.bytes); continue;
      default: break;
    }
    kept = metadata.bytes.size() - reader.rest().size();
  }
  if (!parts.applies.empty()) parts.applies += ']';
  if (metadata.number == 1) {
    put_bytes(parts.object, 1, metadata.bytes.substr(0, kept));
    parts.object += object.rest();
  }
  for (Pointer& pointer : pointers_) pack_string(parts.fields, value_at(pointer));
}

std::string resource_version_of(Frame item) {
  if (item.message != nullptr)
    return std::string{bytes_field(bytes_field(item.text, 1), meta::version)};
  JsonPicker picker{{"/metadata/resourceVersion"}};
  picker.pick_until(item.text, 0);
  std::string scratch;
  return std::string{unquote(picker[0], scratch)};
}

}  // namespace keelson::detail
