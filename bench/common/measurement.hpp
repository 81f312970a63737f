#pragma once
#include <optional>

#include "bench/common/latency.hpp"
#include "bench/common/usage.hpp"

namespace keelson::bench {

/// One phase, from when its first operation was due until its last was done. What could not be
/// measured, or would mean nothing, is absent.
struct Measurement {
  std::uint64_t operations = 0;
  std::optional<std::uint64_t> reconciles;
  double seconds = 0;
  double per_second = 0;
  std::optional<double> cpu_us_per_operation;
  std::optional<double> server_cpu_us_per_operation;
  std::optional<Latency> latency;          ///< From when each event was due until it was handled.
  std::optional<Latency> server_lateness;  ///< The part of that before the server sent it.
  std::optional<std::uint64_t> rss_bytes;

  [[nodiscard]] static Measurement of(std::uint64_t operations, Duration taken) {
    const double seconds = seconds_in(std::max(taken, Duration{1}));
    return {.operations = operations,
            .seconds = seconds,
            .per_second = static_cast<double>(operations) / seconds};
  }
};
BOOST_DESCRIBE_STRUCT(Measurement, (),
                      (operations, reconciles, seconds, per_second, cpu_us_per_operation,
                       server_cpu_us_per_operation, latency, server_lateness, rss_bytes))

}  // namespace keelson::bench
