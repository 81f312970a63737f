#pragma once
#include <keelson/manager.hpp>

#include <cstdint>
#include <string>

/// \file
/// What the loops that keep objects on behalf of an owner have in common.

namespace keelson::loops {

/// Maps "NAME<suffix>" to NAME. Unlike `owns`, this also sees an object that has lost its owner
/// reference, and the departure of a stranger that held the name.
[[nodiscard]] Mapper owner_by_suffix(std::string suffix);

/// Declares what `owns` would, for children that are watched some other way, and the right that
/// `is_current` takes.
void declare_children(Manager& manager, const Kind& owner, const std::vector<Kind>& children);
/// Declares the rights that `conclude` takes. `ns` is "default" for owners that have none.
void declare_warnings(Manager& manager, std::string ns = {});

/// Whether the server has `owner` at this generation, and not being deleted. Asked before making
/// or adopting a child, which a lagging cache must not cause; if not, the change is on its way.
[[nodiscard]] Task<Result<bool>> is_current(Client client, ObjectRef owner,
                                            std::int64_t generation);

/// Marks as permanent a failure that lies in the content, which a retry would only repeat.
[[nodiscard]] Error judged(const Error& failure);

/// How a pass that failed ends. A lost race is retried with no fuss, and a passing error after a
/// back-off. A permanent one becomes a Warning Event with this reason, once for each generation of
/// `owner` however often the process restarts, and waits for a change.
[[nodiscard]] Task<Result<Next>> conclude(Context context, std::string loop, ObjectRef owner,
                                          std::int64_t generation, std::string reason,
                                          Error failure);

}  // namespace keelson::loops
