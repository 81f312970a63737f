#pragma once
#include <keelson/time.hpp>

#include <cstddef>
#include <cstdint>

/// \file
/// What a process has used. The id 0 is this one.

namespace keelson::bench {

/// User and system time of all its threads.
[[nodiscard]] Duration cpu_time(int pid = 0);

[[nodiscard]] std::uint64_t resident_bytes(int pid = 0);
[[nodiscard]] std::uint64_t peak_resident_bytes(int pid = 0);

[[nodiscard]] inline TimePoint now() { return std::chrono::steady_clock::now(); }

[[nodiscard]] inline double seconds_in(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}
[[nodiscard]] inline Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>{seconds});
}
[[nodiscard]] inline double microseconds_each(Duration total, std::uint64_t operations) {
  return 1e6 * seconds_in(total) / static_cast<double>(operations);
}
[[nodiscard]] inline double mebibytes(std::uint64_t bytes) {
  return static_cast<double>(bytes) / (1U << 20U);
}
/// How much memory was added for each object; below zero if the process shrank.
[[nodiscard]] inline double growth_each(std::uint64_t before, std::uint64_t after,
                                        std::size_t objects) {
  return (static_cast<double>(after) - static_cast<double>(before)) / static_cast<double>(objects);
}

}  // namespace keelson::bench
