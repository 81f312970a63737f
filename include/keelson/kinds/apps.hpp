#pragma once
#include <keelson/kinds/core.hpp>

#include <cstdint>
#include <optional>
#include <string>

/// \file
/// Kinds of the apps group, on the same terms as those of kinds/core.hpp.

namespace keelson {

struct RollingUpdate {
  std::optional<IntOrString> max_unavailable;
  std::optional<IntOrString> max_surge;
  bool operator==(const RollingUpdate&) const = default;
};
BOOST_DESCRIBE_STRUCT(RollingUpdate, (), (max_unavailable, max_surge))

struct UpdateStrategy {
  std::string type;
  RollingUpdate rolling_update;
  bool operator==(const UpdateStrategy&) const = default;
};
BOOST_DESCRIBE_STRUCT(UpdateStrategy, (), (type, rolling_update))

struct DaemonSetSpec {
  LabelSelector selector;
  PodTemplateSpec template_;
  UpdateStrategy update_strategy;
  std::int32_t min_ready_seconds = 0;
  std::optional<std::int32_t> revision_history_limit;
  bool operator==(const DaemonSetSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(DaemonSetSpec, (),
                      (selector, template_, update_strategy, min_ready_seconds,
                       revision_history_limit))

struct DaemonSetStatus {
  std::int64_t observed_generation = 0;
  std::int32_t desired_number_scheduled = 0;
  std::int32_t current_number_scheduled = 0;
  std::int32_t updated_number_scheduled = 0;
  std::int32_t number_ready = 0;
  std::int32_t number_available = 0;
  std::int32_t number_unavailable = 0;
  std::int32_t number_misscheduled = 0;
  Conditions conditions;
  bool operator==(const DaemonSetStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(DaemonSetStatus, (),
                      (observed_generation, desired_number_scheduled, current_number_scheduled,
                       updated_number_scheduled, number_ready, number_available, number_unavailable,
                       number_misscheduled, conditions))

struct DaemonSet {
  static constexpr std::string_view api_version = "apps/v1", kind = "DaemonSet";
  ObjectMeta metadata;
  DaemonSetSpec spec;
  DaemonSetStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const DaemonSet&) const = default;
};
BOOST_DESCRIBE_STRUCT(DaemonSet, (), (metadata, spec, status))
extern template struct Codec<DaemonSet>;

struct DeploymentSpec {
  std::optional<std::int32_t> replicas;
  LabelSelector selector;
  PodTemplateSpec template_;
  UpdateStrategy strategy;
  std::int32_t min_ready_seconds = 0;
  std::optional<std::int32_t> revision_history_limit;
  std::optional<std::int32_t> progress_deadline_seconds;
  bool paused = false;
  bool operator==(const DeploymentSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(DeploymentSpec, (),
                      (replicas, selector, template_, strategy, min_ready_seconds,
                       revision_history_limit, progress_deadline_seconds, paused))

struct DeploymentStatus {
  std::int64_t observed_generation = 0;
  std::int32_t replicas = 0;
  std::int32_t updated_replicas = 0;
  std::int32_t ready_replicas = 0;
  std::int32_t available_replicas = 0;
  std::int32_t unavailable_replicas = 0;
  Conditions conditions;
  bool operator==(const DeploymentStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(DeploymentStatus, (),
                      (observed_generation, replicas, updated_replicas, ready_replicas,
                       available_replicas, unavailable_replicas, conditions))

struct Deployment {
  static constexpr std::string_view api_version = "apps/v1", kind = "Deployment";
  ObjectMeta metadata;
  DeploymentSpec spec;
  DeploymentStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const Deployment&) const = default;
};
BOOST_DESCRIBE_STRUCT(Deployment, (), (metadata, spec, status))
extern template struct Codec<Deployment>;

}  // namespace keelson
