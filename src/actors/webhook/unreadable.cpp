#include <keelson/webhook.hpp>
#include "model/patch/partial_write.hpp"

#include <algorithm>

// What becomes of a request about an object that is not the hook's struct.

namespace keelson::detail {
namespace {

/// The top-level members of `object` that an update adds or changes.
JsonObject changed_members(const JsonObject& object, const JsonObject& old_object) {
  JsonObject changed;
  for (const auto& member : object) {
    const Json* old = old_object.if_contains(member.key());
    if (old == nullptr || !same_value(*old, member.value())) changed.insert(member);
  }
  return changed;
}

/// Whether an update does nothing but take finalizers off an object that is being deleted.
bool only_removes_finalizers(Json object, Json old_object) {
  const auto now = from_json<PartialObject>(object);
  const auto old = from_json<PartialObject>(old_object);
  if (!now || !old || !old->metadata.deletion_timestamp) return false;
  if (now->metadata.finalizers.size() >= old->metadata.finalizers.size()) return false;
  const auto was_there = [&](const std::string& name) {
    return std::ranges::count(old->metadata.finalizers, name) > 0;
  };
  for (Json* side : {&object, &old_object}) {
    Json& metadata = side->as_object()["metadata"];
    if (!metadata.is_object()) return false;
    metadata.get_object().erase("finalizers");
    metadata.get_object().erase("managedFields");
  }
  return std::ranges::all_of(now->metadata.finalizers, was_there) && same_value(object, old_object);
}

}  // namespace

std::optional<AdmissionVerdict> verdict_on_unreadable(const AdmissionRequest& request,
                                                      const Json& object, const Json& old_object,
                                                      const Error& error, View view) {
  if (!object.is_object()) return AdmissionVerdict::deny(error.text(), 400);
  if (request.operation == AdmissionOperation::delete_) return std::nullopt;
  if (!old_object.is_object()) return AdmissionVerdict::deny(error.text(), 400);
  if (only_removes_finalizers(object, old_object)) {
    AdmissionVerdict verdict = AdmissionVerdict::allow();
    warn_of_unreadable(verdict, error);
    return verdict;
  }
  const auto changes = view(changed_members(object.get_object(), old_object.get_object()));
  if (changes) return std::nullopt;
  return AdmissionVerdict::deny(changes.error().text(), 400);
}

void warn_of_unreadable(AdmissionVerdict& verdict, const Error& error) {
  verdict.warnings.push_back("a webhook cannot read all of the stored object: " + error.text());
}

void carry_metadata_edit(Json& whole, const Json& before, const Json& after) {
  keelson::carry_edit(whole, type_and_metadata(before), type_and_metadata(after));
}

}  // namespace keelson::detail
