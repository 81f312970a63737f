#pragma once
#include "cloud/gke_cluster.hpp"
#include "loops/node_certificate_approver/approver.hpp"

namespace keelson::loops::node_approver {

struct GceSettings {
  /// Approves any node name for the shared user "kubelet", with no proof of which VM is asking.
  bool allow_legacy_kubelet = false;
  bool validate_membership = true;
  bool list_referrers = false;
  bool clear_stale_pods = false;
};

/// Approves a kubelet's requests on the evidence of its VM. It adds a task to the manager that
/// locates the cluster at once, so that wrong settings stop the process rather than the first node.
[[nodiscard]] std::shared_ptr<const Policy> gce_policy(Manager& manager, GceSettings settings,
                                                       std::shared_ptr<cloud::GkeCluster> cluster);

}  // namespace keelson::loops::node_approver
