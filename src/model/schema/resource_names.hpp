#pragma once
#include <keelson/discovery.hpp>

#include <optional>

/// \file
/// A kind's plural and scope where there is no cluster to ask: in printed definitions and roles.

namespace keelson::detail {

/// "policies" for "Policy", as Kubernetes' own kinds and kubebuilder's are named.
[[nodiscard]] std::string conventional_plural(std::string_view kind);

/// Nothing unless the kind is in one of Kubernetes' own groups.
[[nodiscard]] std::optional<Resource> built_in_resource(const Kind& kind);

}  // namespace keelson::detail
