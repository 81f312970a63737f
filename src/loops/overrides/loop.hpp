#pragma once
#include <keelson/manager.hpp>
#include "loops/overrides/hash.hpp"

#include <cstddef>

namespace keelson::loops::overrides {

inline constexpr const char* cleanup_finalizer = "kubernetes-fleet.io/override-cleanup";

struct Settings {
  std::size_t history_limit = 10;
};

/// At the version that Fleet's own controller uses, or else at any that is served.
[[nodiscard]] Kind override_kind(Scope scope);

/// Adds `resource-override` or `cluster-resource-override`.
Controller add_loop(Manager& manager, Scope scope, Settings settings, ControllerOptions options);

}  // namespace keelson::loops::overrides
