#pragma once
#include "model/status/subject.hpp"

namespace keelson::judging {

/// What the cluster can tell about an object, beyond the object itself.
struct Surroundings {
  bool has_status_subresource = true;
  bool binds_on_first_use = false;  ///< For a claim: its StorageClass waits for a consumer.
};

[[nodiscard]] StatusVerdict judge(const Kind& kind, const Json& object, const StatusRules& rules,
                                  const Surroundings& surroundings, WallTime now);

/// The status of a whole set: see `StatusReport::status`.
[[nodiscard]] ObjectStatus aggregate(const std::vector<ResourceStatus>& resources, WaitGoal goal);
[[nodiscard]] ObjectStatus status_at(WaitGoal goal);

}  // namespace keelson::judging
