#pragma once
#include <keelson/detail/steady_now.hpp>

#include <chrono>

namespace keelson::detail {

/// Tells a busy loop when it has had its millisecond and should let others run.
class TimeSlice {
 public:
  void restart() { end_ = steady_now() + length; }
  [[nodiscard]] bool spent() const { return steady_now() >= end_; }

 private:
  static constexpr std::chrono::milliseconds length{1};
  std::chrono::steady_clock::time_point end_ = steady_now() + length;
};

}  // namespace keelson::detail
