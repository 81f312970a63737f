#pragma once
#include "operator/scheduling.hpp"

namespace keelson::program {

/// A manager, as it is to run in a cluster.
struct Workload {
  ObjectMeta metadata;  ///< Its labels select its Pods too.
  std::string account;
  std::int32_t replicas = 0;
  bool elects = false;
  Duration grace_period{};
  /// It has a port named "http", which the probes ask. They, its requests and its security context
  /// are added.
  Container container;
  std::vector<Volume> volumes;
  Annotations pod_annotations;
  Scheduling scheduling;
};

/// A Deployment whose Pods pass the `restricted` Pod Security level and, for several replicas, a
/// PodDisruptionBudget.
[[nodiscard]] std::vector<Json> workload_objects(Workload workload);

}  // namespace keelson::program
