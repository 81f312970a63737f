#pragma once
#include "model/status/subject.hpp"

#include <chrono>
#include <optional>

/// The rules of kstatus, whole and in the steps that the default rules reuse.
namespace keelson::judging {

/// How long a new Pod may be unschedulable before it has Failed.
inline constexpr std::chrono::seconds scheduling_window{15};

[[nodiscard]] StatusVerdict judge_kstatus(const Kind& kind, const Json& object, WallTime now);

[[nodiscard]] StatusVerdict terminating(const Json& object);
[[nodiscard]] StatusVerdict generation_not_observed(std::int64_t generation, std::int64_t observed);
/// "finalizers: a, b", or empty if there are none.
[[nodiscard]] std::string describe_finalizers(const Json& object);

/// What is left of the rules once deletion and generations have been looked at.
[[nodiscard]] StatusVerdict judge_observed(const Subject& subject);
/// Nothing unless the kind has rules of its own.
[[nodiscard]] std::optional<StatusVerdict> judge_built_in(const Subject& subject);

/// A counter that must reach a figure.
struct Quota {
  std::string_view counter;  ///< Its name under `status`.
  std::int64_t wanted = 0;
  std::string_view reason;
  std::string_view label;
};

/// InProgress, with both figures, for the first counter that falls short.
[[nodiscard]] std::optional<StatusVerdict> first_shortfall(const Subject& subject,
                                                           std::initializer_list<Quota> quotas);

}  // namespace keelson::judging
