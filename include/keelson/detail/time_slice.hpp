#pragma once
#include <keelson/detail/steady_now.hpp>

#include <chrono>

namespace keelson::detail {

/// Tells a busy loop when it has had its millisecond and should let others run.
class TimeSlice {
 public:
  TimeSlice() = default;
  /// For work that nothing waits for, beside work that something does.
  [[nodiscard]] static TimeSlice in_background() {
    return TimeSlice{std::chrono::microseconds{50}};
  }

  void restart() { end_ = steady_now() + length_; }
  [[nodiscard]] bool spent() const { return steady_now() >= end_; }

 private:
  explicit TimeSlice(std::chrono::microseconds length) : length_(length) {}

  std::chrono::microseconds length_{1000};
  std::chrono::steady_clock::time_point end_ = steady_now() + length_;
};

}  // namespace keelson::detail
