#pragma once
#include "actors/manager/manager_state.hpp"
#include "operator/rights_check.hpp"
#include "operator/settings.hpp"

namespace keelson::program {

/// A manager with all that the operator declares, and the rights that follow from that. It has not
/// been run. `settings.ns` must be set.
///
/// Errors: `bad_input` for a mistake in the declarations, naming the kind or member.
[[nodiscard]] Result<Manager> assemble(const Operator& program, const Settings& settings,
                                       detail::ManagerState::Server server);

/// The namespace that `--namespace` named; else that of the ServiceAccount whose token it has; else
/// the kubeconfig's.
[[nodiscard]] std::string own_namespace(const Settings& settings, const ClusterConfig& cluster);

}  // namespace keelson::program
