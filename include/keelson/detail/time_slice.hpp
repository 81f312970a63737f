#pragma once
#include <chrono>

namespace keelson::detail {

/// Tells a busy loop when it has had its millisecond and should let others run.
class TimeSlice {
 public:
  void restart() { end_ = std::chrono::steady_clock::now() + length; }
  [[nodiscard]] bool spent() const { return std::chrono::steady_clock::now() >= end_; }

 private:
  static constexpr std::chrono::milliseconds length{1};
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + length;
};

}  // namespace keelson::detail
