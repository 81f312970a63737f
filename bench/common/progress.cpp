#include "bench/common/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <utility>

namespace keelson::bench {
namespace {

std::atomic<int>& caught_signal() {
  static constinit std::atomic<int> number = 0;
  return number;
}

}  // namespace

void catch_interruptions() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    (void)std::signal(number, [](int caught) { caught_signal() = caught; });
  }
  // A reader that leaves must not end the run before it has cleaned up.
  (void)std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
  if (const int number = caught_signal(); number != 0) throw Interrupted{number};
}

void note(std::string_view line) { std::cerr << std::string{line} + '\n'; }

Progress::Progress(std::string_view doing, std::uint64_t total) : total_(total) { note(doing); }

void Progress::reached(std::uint64_t done) {
  throw_if_interrupted();
  const TimePoint time = now();
  if (std::exchange(done_, done) != done) moved_ = time;
  // Ever more rarely, so that a long wait does not fill the screen.
  if (time - shown_ < std::max<Duration>(std::chrono::seconds{2}, (time - started_) / 4)) return;
  shown_ = time;
  note(fmt::format("  {:.0f} s{}", seconds_in(time - started_),
                   done > 0 ? fmt::format(": {} of {}", done, total_) : ""));
}

}  // namespace keelson::bench
