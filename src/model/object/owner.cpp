#include <keelson/owner.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace keelson {

OwnerReference controller_reference(const ObjectRef& owner) {
  return {.api_version = owner.kind.api_version(),
          .kind = owner.kind.name,
          .name = owner.key.name,
          .uid = owner.uid,
          .controller = true,
          .block_owner_deletion = true};
}

ObjectMeta child_of(const ObjectRef& owner, std::string name) {
  return {.name = std::move(name),
          .ns = owner.key.ns,
          .owner_references = {controller_reference(owner)}};
}

const OwnerReference* controller_of(const ObjectMeta& object) {
  const auto found = std::ranges::find(object.owner_references, true, &OwnerReference::controller);
  return found == object.owner_references.end() ? nullptr : &*found;
}

Control control_of(const ObjectMeta& child, const ObjectRef& owner) {
  const OwnerReference* controller = controller_of(child);
  if (controller == nullptr) return Control::nobody;
  if (controller->uid == owner.uid) return Control::ours;
  const bool namesake = controller->name == owner.key.name &&
                        (owner.key.ns.empty() || owner.key.ns == child.ns) &&
                        owner.kind.same_objects({controller->api_version, controller->kind});
  return namesake ? Control::predecessor : Control::other;
}

Result<bool> adopt(ObjectMeta& child, const ObjectRef& owner) {
  const auto refusal = [&](std::string_view cause) {
    return Error{Errc::bad_input, fmt::format("{} {} cannot own {}: {}", owner.kind.name,
                                              owner.key.text(), child.key().text(), cause)};
  };
  if (owner.uid.empty()) return refusal("the owner has no uid");
  if (!owner.key.ns.empty() && owner.key.ns != child.ns) return refusal("their namespaces differ");

  const Control control = control_of(child, owner);
  if (control == Control::ours) return false;
  if (const OwnerReference* rival = controller_of(child);
      rival != nullptr && control == Control::other) {
    return Error{Errc::conflict, fmt::format("{} is controlled by {} {}", child.key().text(),
                                             rival->kind, rival->name)};
  }
  std::erase_if(child.owner_references, [&](const OwnerReference& reference) {
    return reference.controller || reference.uid == owner.uid;
  });
  child.owner_references.push_back(controller_reference(owner));
  return true;
}

}  // namespace keelson
