#pragma once
#include <chrono>

namespace keelson::detail {

/// `real_clock()->now()` at less cost. A decision that rests on real time reads it here, not from
/// `steady_clock`, so that keelson's simulation can replay it.
[[nodiscard]] std::chrono::steady_clock::time_point steady_now();

}  // namespace keelson::detail
