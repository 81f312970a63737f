#pragma once
#include <set>
#include <string>
#include "app/deploy/rights.hpp"

/// \file
/// The rights of the code that several loops share.

namespace keelson::app {

/// For a loop over certificate requests that approves those addressed to `signers`, or signs them.
[[nodiscard]] Rights approver_rights(std::set<std::string> signers);
[[nodiscard]] Rights signer_rights(std::set<std::string> signers);

/// For a loop over owners that makes children for them. The server asks for the right to their
/// finalizers where the OwnerReferencesPermissionEnforcement admission plugin is on.
[[nodiscard]] Rights owner_rights(const Place& place, const std::string& group,
                                  const std::string& resource);

/// For children that are watched and applied. `get` is for a dry run's diff.
[[nodiscard]] Rights child_rights(std::string group, std::string resource);

/// For the Warning Events of `loops::conclude`.
[[nodiscard]] Rights warning_rights(const Place& place);

}  // namespace keelson::app
