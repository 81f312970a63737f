#pragma once
#include <keelson/result.hpp>

#include <chrono>
#include <string>
#include <string_view>

namespace keelson {

using Duration = std::chrono::steady_clock::duration;
/// Monotonic time, for deadlines and delays.
using TimePoint = std::chrono::steady_clock::time_point;
/// Calendar time, for timestamps in objects. Microseconds reach the year 9999; nanoseconds do not.
using WallTime = std::chrono::sys_time<std::chrono::microseconds>;

/// RFC 3339 in UTC: whole seconds, as most Kubernetes timestamps are.
[[nodiscard]] std::string format_time(WallTime time);
/// RFC 3339 in UTC with exactly six fractional digits, as Leases and Events require.
[[nodiscard]] std::string format_micro_time(WallTime time);
/// Reads RFC 3339, with any fraction and offset.
[[nodiscard]] Result<WallTime> parse_time(std::string_view text);

/// Reads a duration as Go programs spell it: "250ms", "1h30m", "1.5s", "0". Never negative.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);
/// The reverse of `parse_duration`, to the millisecond.
[[nodiscard]] std::string format_duration(Duration duration);

}  // namespace keelson
