#pragma once
#include "loops/node_certificate_approver/approver.hpp"
#include "loops/node_certificate_approver/serving_rules.hpp"

namespace keelson::loops::node_approver {

struct KubernetesSettings {
  /// Serving requests stay pending until this has ranges and a pattern.
  ServingRules serving;
  bool deny = true;  ///< Otherwise a serving request that breaks a rule stays pending.
  bool ignore_other_users = false;  ///< Leave serving requests of those who are not nodes alone.
  /// More names and addresses of the API server, such as its load balancer's.
  std::vector<std::string> reserved;
  Duration dns_timeout = std::chrono::seconds{1};
};

/// Approves client requests as kube-controller-manager does, and serving requests by the settings.
/// `server` is the URL at which this process reaches the API server.
[[nodiscard]] std::shared_ptr<const Policy> kubernetes_policy(Manager& manager,
                                                              KubernetesSettings settings,
                                                              std::string_view server);

}  // namespace keelson::loops::node_approver
