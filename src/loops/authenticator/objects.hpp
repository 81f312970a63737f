#pragma once
#include <keelson/kinds/apps.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::loops::authenticator {

inline constexpr const char* config_suffix = "-auth-config";
inline constexpr const char* daemon_suffix = "-authenticator";

/// KIT's form of a condition. It holds all that the CRD keeps, so others' entries survive a write.
struct PlaneCondition {
  std::string type;
  std::optional<std::string> status;
  std::string reason;
  std::string message;
  std::string severity;
  std::string last_transition_time;
  bool operator==(const PlaneCondition&) const = default;
};
BOOST_DESCRIBE_STRUCT(PlaneCondition, (),
                      (type, status, reason, message, severity, last_transition_time))

struct PlaneStatus {
  std::vector<PlaneCondition> conditions;
  bool operator==(const PlaneStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(PlaneStatus, (), (conditions))

struct ControlPlane {
  static constexpr std::string_view api_version = "kit.k8s.sh/v1alpha1", kind = "ControlPlane";
  static constexpr std::string_view plural = "controlplanes";
  ObjectMeta metadata;
  PlaneStatus status;
};
BOOST_DESCRIBE_STRUCT(ControlPlane, (), (metadata, status))

struct Images {
  std::string server =
      "602401143452.dkr.ecr.us-west-2.amazonaws.com/amazon/"
      "aws-iam-authenticator:v0.5.3-amazonlinux-2";
  std::string init = "public.ecr.aws/runecast/busybox:1.33.1";
};

[[nodiscard]] bool is_account_id(std::string_view text);

[[nodiscard]] ConfigMap wanted_config(const ControlPlane& plane, std::string_view account);
[[nodiscard]] DaemonSet wanted_daemon(const ControlPlane& plane, const Images& images);

/// Whether the two objects can be written, given those that hold their names now (null if none).
///
/// Errors, all permanent: too long a name, another controller, a selector that differs.
[[nodiscard]] Result<void> check(const ControlPlane& plane, const ConfigMap* config,
                                 const DaemonSet* daemon);

/// The status that tells of `outcome`. Empty if `held` does already.
[[nodiscard]] std::optional<PlaneStatus> status_after(const PlaneStatus& held,
                                                      const Result<void>& outcome, WallTime now);

}  // namespace keelson::loops::authenticator
