#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <string>
#include <utility>

/// \file
/// Owner references. An `owner` is a typed struct, an `Object`, a `PartialObject` or an
/// `ObjectRef`, and must have been read from the cluster, since only then has it a uid.

namespace keelson {

/// A reference that makes `owner` an object's controller.
[[nodiscard]] OwnerReference controller_reference(const ObjectRef& owner);
template <class Owner>
[[nodiscard]] OwnerReference controller_reference(const Owner& owner) {
  return controller_reference(ref_of(owner));
}

/// Metadata for an object that `owner` controls, in the owner's namespace. The cluster deletes it
/// with its owner, and its changes wake a controller that `owns` its kind.
[[nodiscard]] ObjectMeta child_of(const ObjectRef& owner, std::string name);
template <class Owner>
[[nodiscard]] ObjectMeta child_of(const Owner& owner, std::string name) {
  return child_of(ref_of(owner), std::move(name));
}

/// Null if nothing controls the object.
[[nodiscard]] const OwnerReference* controller_of(const ObjectMeta& object);

enum class Control : std::uint8_t {
  ours,
  nobody,       ///< It may be adopted.
  predecessor,  ///< An earlier object of the owner's kind and name, which has been deleted.
  other,
};

/// Who controls `child`, as `owner` sees it.
[[nodiscard]] Control control_of(const ObjectMeta& child, const ObjectRef& owner);
template <class Owner>
[[nodiscard]] Control control_of(const ObjectMeta& child, const Owner& owner) {
  return control_of(child, ref_of(owner));
}

/// Makes `owner` the controller of `child`, in place of a predecessor if there is one, and says
/// whether that changed anything. Other references are kept.
///
/// Errors: `conflict`, naming the controller, if it has another; `bad_input` if `owner` has no uid
/// or is in another namespace, for the cluster would then delete the child as an orphan.
[[nodiscard]] Result<bool> adopt(ObjectMeta& child, const ObjectRef& owner);
template <class Owner>
[[nodiscard]] Result<bool> adopt(ObjectMeta& child, const Owner& owner) {
  return adopt(child, ref_of(owner));
}

}  // namespace keelson
