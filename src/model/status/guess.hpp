#pragma once
#include "model/status/subject.hpp"

namespace keelson::judging {

/// For a kind that has no rule, looks for what usually shows that an object is unfinished.
/// `by_convention` is the Current verdict that it has without that. A guess is never Failed.
[[nodiscard]] StatusVerdict guess_status(const Subject& subject, StatusVerdict by_convention);

}  // namespace keelson::judging
