#include <keelson/patch.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace keelson {
namespace {

JsonObject& object_in(Json& value) {
  return value.is_object() ? value.get_object() : value.emplace_object();
}

Patch metadata_patch(std::string_view member, const StringMap& values) {
  Json body;
  object_in(object_in(body)["metadata"])[member] = to_json(values);
  return Patch::merge(std::move(body));
}

/// Collects the operations of one diff.
class Differ {
 public:
  void compare(const Json& before, const Json& after) {
    if (before.is_object() && after.is_object()) {
      compare_members(before.get_object(), after.get_object());
    } else if (before.is_array() && after.is_array()) {
      compare_elements(before.get_array(), after.get_array());
    } else if (!same_value(before, after)) {
      emit("replace", path_)["value"] = after;
    }
  }

  JsonArray release() { return std::move(operations_); }

 private:
  JsonObject& emit(std::string_view operation, std::string_view path) {
    JsonObject& added = operations_.emplace_back(JsonObject{}).get_object();
    added["op"] = operation;
    added["path"] = path;
    return added;
  }

  void compare_under(const std::string& segment, const Json& before, const Json& after) {
    const std::size_t parent = path_.size();
    path_.append("/").append(segment);
    compare(before, after);
    path_.resize(parent);
  }

  void compare_members(const JsonObject& before, const JsonObject& after) {
    const auto path_of = [&](std::string_view name) { return path_ + '/' + escape_pointer(name); };
    for (const auto& member : before) {
      if (!after.contains(member.key())) emit("remove", path_of(member.key()));
    }
    for (const auto& member : after) {
      if (const Json* old = before.if_contains(member.key())) {
        compare_under(escape_pointer(member.key()), *old, member.value());
      } else {
        emit("add", path_of(member.key()))["value"] = member.value();
      }
    }
  }

  void compare_elements(const JsonArray& before, const JsonArray& after) {
    const auto path_of = [&](std::size_t index) { return path_ + '/' + std::to_string(index); };
    // Setting the common tail aside makes one insertion or removal one operation.
    std::size_t old_end = before.size();
    std::size_t new_end = after.size();
    while (old_end != new_end && std::min(old_end, new_end) > 0 &&
           same_value(before[old_end - 1], after[new_end - 1])) {
      --old_end;
      --new_end;
    }
    const std::size_t shared = std::min(old_end, new_end);
    for (std::size_t index = 0; index < shared; ++index) {
      compare_under(std::to_string(index), before[index], after[index]);
    }
    for (std::size_t index = old_end; index > shared; --index) emit("remove", path_of(index - 1));
    for (std::size_t index = shared; index < new_end; ++index) {
      emit("add", path_of(index))["value"] = after[index];
    }
  }

  std::string
      path_;  // Copied only for a difference, or a long name would cost time for each value.
  JsonArray operations_;
};

}  // namespace

Patch Patch::merge(Json body) { return {PatchType::merge, std::move(body)}; }
Patch Patch::json(JsonArray operations) { return {PatchType::json, std::move(operations)}; }
Patch Patch::strategic(Json body) { return {PatchType::strategic, std::move(body)}; }
Patch Patch::apply(Json body) { return {PatchType::apply, std::move(body)}; }
Patch Patch::labels(const Labels& labels) { return metadata_patch("labels", labels); }

Patch Patch::annotations(const Annotations& annotations) {
  return metadata_patch("annotations", annotations);
}

Patch Patch::if_version(std::string_view resource_version) const {
  Patch guarded = *this;
  if (resource_version.empty()) {
    guarded.flaw = {Errc::bad_input, "if_version was given an empty version, which guards nothing"};
    return guarded;
  }
  if (JsonArray* operations = guarded.body.if_array()) {
    // A failed `test` is a 422 like any other, whereas a stale version in the result is a 409.
    JsonObject guard;
    guard["op"] = "replace";
    guard["path"] = "/metadata/resourceVersion";
    guard["value"] = resource_version;
    operations->emplace_back(std::move(guard));
  } else if (guarded.body.is_object() || guarded.body.is_null()) {
    object_in(object_in(guarded.body)["metadata"])["resourceVersion"] = resource_version;
  }
  return guarded;
}

JsonArray diff_operations(const Json& before, const Json& after) {
  Differ differ;
  differ.compare(before, after);
  return differ.release();
}

void merge_into(Json& target, const Json& patch) {
  if (!patch.is_object()) {
    target = patch;
    return;
  }
  JsonObject& members = object_in(target);
  for (const auto& member : patch.get_object()) {
    if (member.value().is_null()) {
      members.erase(member.key());
    } else {
      merge_into(members[member.key()], member.value());
    }
  }
}

}  // namespace keelson
