#pragma once
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>
#include "loops/workload_identity/inbox.hpp"

namespace keelson::loops::verifier {

/// The ConfigMap that holds the permitted pairs, and a watch of it alone.
[[nodiscard]] Key published_key();
[[nodiscard]] Watch published_watch();
/// Its pairs as JSON. Empty if `config_map` is null or has none.
[[nodiscard]] std::string_view published_text(const Ref<ConfigMap>& config_map);

/// Adds the loop that keeps that ConfigMap equal to the verdicts sent to the returned inbox. It is
/// a loop of its own, so that a revocation never queues behind slow calls to the authorizer.
[[nodiscard]] workload_identity::VerdictInbox install_publisher(Manager& manager,
                                                                ControllerOptions options);

}  // namespace keelson::loops::verifier
