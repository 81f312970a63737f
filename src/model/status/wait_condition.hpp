#pragma once
#include <keelson/status.hpp>

#include <vector>

namespace keelson::judging {

/// Current if the object meets them all. Failed only for a path that can never be compared.
[[nodiscard]] StatusVerdict judge_by_conditions(const std::vector<WaitCondition>& conditions,
                                                const Json& object);

}  // namespace keelson::judging
