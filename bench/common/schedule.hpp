#pragma once
#include <keelson/codec.hpp>

#include <cstdint>

#include "bench/common/usage.hpp"

namespace keelson::bench {

/// A run of numbered events and when each is due, which sender and receiver each work out alone.
struct Schedule {
  std::uint64_t first = 0;
  std::uint64_t events = 0;
  std::int64_t start_ns = 0;  ///< On the monotonic clock, which processes share.
  double per_second = 0;      ///< 0: all are due at the start.

  [[nodiscard]] std::uint64_t end() const { return first + events; }
  [[nodiscard]] TimePoint start() const { return TimePoint{std::chrono::nanoseconds{start_ns}}; }

  [[nodiscard]] Schedule starting(TimePoint time) const {
    return {first, events, std::chrono::nanoseconds{time.time_since_epoch()}.count(), per_second};
  }

  [[nodiscard]] TimePoint due(std::uint64_t event) const {
    if (per_second == 0) return start();
    return start() + from_seconds(static_cast<double>(event - first) / per_second);
  }
};
BOOST_DESCRIBE_STRUCT(Schedule, (), (first, events, start_ns, per_second))

/// The Pod that an event changes. Events jump about, and reach each Pod once in every `pods`. They
/// count from 1: the first list is revision 0 of every Pod.
[[nodiscard]] inline std::size_t pod_changed_by(std::uint64_t event, std::size_t pods) {
  constexpr std::uint64_t prime = 2'654'435'761;
  return event % pods * prime % pods;
}

}  // namespace keelson::bench
