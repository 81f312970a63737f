#pragma once
#include "cloud/gke_cluster.hpp"
#include "loops/node_certificate_approver/gce_rules.hpp"

namespace keelson::loops::node_approver {

/// Makes way for a VM that registers under the name of an earlier one, whose Node would hand it the
/// wrong Pod range and Pods.
class StaleNodes {
 public:
  /// With `clear_pods`, staleness is judged by instance id and the old Node's Pods are deleted too.
  StaleNodes(std::shared_ptr<cloud::GkeCluster> cluster, bool clear_pods, Metrics metrics);

  /// Deletes the Node of this name if it is stale. Failing to delete its Pods is only logged.
  [[nodiscard]] Task<Result<void>> make_way(std::string name, Context ctx) const;

 private:
  /// Whether there is now no such Node.
  [[nodiscard]] Task<Result<bool>> remove_if_stale(std::string name, Context ctx) const;

  std::shared_ptr<cloud::GkeCluster> cluster_;
  bool clear_pods_;
  cloud::CallMetrics calls_;
};

}  // namespace keelson::loops::node_approver
