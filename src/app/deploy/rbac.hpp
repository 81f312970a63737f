#pragma once
#include <vector>
#include "app/deploy/installation.hpp"

namespace keelson::app::deploy {

/// The ServiceAccount; a ClusterRole, if any right is cluster-wide; a Role in each namespace that
/// has further rights; and their bindings.
[[nodiscard]] std::vector<Json> rbac_objects(const Installation& installation);

}  // namespace keelson::app::deploy
