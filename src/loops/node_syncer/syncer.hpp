#pragma once
#include <keelson/manager.hpp>
#include "cloud/webhook.hpp"
#include "loops/node_syncer/node_record.hpp"
#include "loops/workload_identity/inbox.hpp"

namespace keelson::loops::syncer {

inline constexpr std::string_view loop_name = "node-syncer";

struct Installed {
  Controller controller;
  workload_identity::VerdictInbox inbox;  ///< Where the verifier must send its verdicts.
};

/// Tells `service` which permitted Google service accounts each node's Pods use. It reads two
/// indexed fields of each Pod, and never decodes one. With `follows_published` it also watches the
/// verifier's ConfigMap, by which it knows that an earlier process may have left something.
[[nodiscard]] Installed install(Manager& manager, ControllerOptions options, cloud::Webhook service,
                                Timing timing, bool follows_published = true);

}  // namespace keelson::loops::syncer
