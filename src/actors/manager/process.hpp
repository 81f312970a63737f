#pragma once
#include <chrono>

namespace keelson::detail {

/// Beyond the grace period: time for cancelled work to return, and for the Lease to be released.
inline constexpr std::chrono::seconds last_words{15};

}  // namespace keelson::detail
