#pragma once
#include <keelson/codec.hpp>

#include <cstdint>

namespace keelson::bench {

/// A run of events, which the server and the controller each work out from these numbers. Events
/// count from 1; the first list is revision 0 of every Pod.
struct Schedule {
  std::uint64_t first = 1;
  std::uint64_t events = 0;
  std::int64_t start_ns = 0;  ///< On the monotonic clock, which both processes share.
  double per_second = 0;      ///< 0: all are due at the start.

  [[nodiscard]] std::uint64_t end() const { return first + events; }

  [[nodiscard]] TimePoint due(std::uint64_t event) const {
    const std::chrono::duration<double> offset{
        per_second > 0 ? static_cast<double>(event - first) / per_second : 0};
    return TimePoint{std::chrono::nanoseconds{start_ns}} +
           std::chrono::duration_cast<Duration>(offset);
  }
};
BOOST_DESCRIBE_STRUCT(Schedule, (), (first, events, start_ns, per_second))

/// The Pod that an event changes. Events jump about, and reach each Pod once in every `pods`.
[[nodiscard]] inline std::size_t pod_changed_by(std::uint64_t event, std::size_t pods) {
  constexpr std::uint64_t prime = 2'654'435'761;
  return event % pods * prime % pods;
}

[[nodiscard]] inline TimePoint now() { return std::chrono::steady_clock::now(); }

[[nodiscard]] inline std::int64_t nanoseconds_of(TimePoint time) {
  return std::chrono::nanoseconds{time.time_since_epoch()}.count();
}

}  // namespace keelson::bench
