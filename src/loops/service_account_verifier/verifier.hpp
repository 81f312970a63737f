#pragma once
#include <keelson/manager.hpp>
#include "cloud/webhook.hpp"
#include "loops/workload_identity/inbox.hpp"

#include <vector>

namespace keelson::loops::verifier {

inline constexpr std::string_view loop_name = "service-account-verifier";

struct Settings {
  cloud::Webhook authorizer;
  Duration recheck;  ///< How long a permission is trusted before it is asked for again.
  std::vector<workload_identity::VerdictInbox> listeners;
};

/// Asks whether each annotated ServiceAccount may act as the Google one that it names, publishes
/// those that may, and tells the listeners.
Controller install(Manager& manager, ControllerOptions options, Settings settings);

}  // namespace keelson::loops::verifier
