#include "model/entry/json_skimmer.hpp"

namespace keelson::detail {
namespace {

std::vector<std::string> skimmed_pointers(const std::string& metadata) {
  return {metadata + "/namespace", metadata + "/name", metadata + "/uid",
          metadata + "/resourceVersion", "/type"};
}

}  // namespace

JsonSkimmer::JsonSkimmer(Of what)
    : of_(what), picker_(skimmed_pointers(what == Of::events ? "/object/metadata" : "/metadata")) {}

const Scan* JsonSkimmer::unwanted(std::string_view text, const NamespaceFilter& wanted) {
  // A custom resource has its uid after its version, and a built-in kind before.
  picker_.pick_until(text, uid);
  if (picker_[version].empty()) picker_.pick_until(text, version);
  const auto picked = [this](Part part) { return unquote(picker_[part], scratch_.at(part)); };
  scan_ = {.event = of_ == Of::events ? event_kind(picked(type)) : EventKind::added,
           .ns = picked(ns),
           .name = picked(name),
           .uid = picked(uid),
           .resource_version = picked(version),
           .unwanted = true};
  const bool known = scan_.event <= EventKind::deleted && !scan_.ns.empty() &&
                     !scan_.name.empty() && !scan_.uid.empty() && !scan_.resource_version.empty();
  return known && !wanted(scan_.ns) ? &scan_ : nullptr;
}

}  // namespace keelson::detail
