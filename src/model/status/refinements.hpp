#pragma once
#include "model/status/rules.hpp"

#include <optional>

/// Where the default rules part from kstatus on built-in kinds.
namespace keelson::judging {

/// Nothing unless the kind has rules of its own.
[[nodiscard]] std::optional<StatusVerdict> refine_built_in(const Subject& subject,
                                                           const StatusRules& rules,
                                                           const Surroundings& surroundings);

/// The verdict on a Job that has completed or failed, which nothing later can change.
[[nodiscard]] std::optional<StatusVerdict> job_outcome(const Kind& kind, const Json& object);

/// What holds a Pod back, such as "ImagePullBackOff: ...". Empty if nothing is wrong.
[[nodiscard]] std::string pod_trouble(const Json& pod);

}  // namespace keelson::judging
