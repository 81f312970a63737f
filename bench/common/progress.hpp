#pragma once
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "bench/common/usage.hpp"

namespace keelson::bench {

/// Thrown by a wait once a signal has asked the program to end.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// From now on SIGINT, SIGTERM and SIGHUP end the run by `Interrupted`, so that it can clean up.
void catch_interruptions();
void throw_if_interrupted();

/// One line on stderr.
void note(std::string_view line);

/// Says what is being waited for, and now and then how far it has come.
class Progress {
 public:
  /// How often a wait should call `reached`.
  static constexpr Duration interval = std::chrono::milliseconds{100};

  Progress(std::string_view doing, std::uint64_t total);

  /// Throws `Interrupted`.
  void reached(std::uint64_t done);
  /// How long `done` has stood still.
  [[nodiscard]] Duration stalled_for() const { return now() - moved_; }

 private:
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  TimePoint started_ = now();
  TimePoint moved_ = started_;
  TimePoint shown_ = started_;
};

}  // namespace keelson::bench
