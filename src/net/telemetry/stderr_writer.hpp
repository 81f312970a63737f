#pragma once
#include <keelson/time.hpp>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

namespace keelson::detail {

/// Writes log lines to the process's stderr, in order, whether or not anybody reads it. A line that
/// stderr has room for is written by the caller. Others wait in a bounded backlog, which a thread
/// writes out, and those that the backlog has no room for are dropped and counted.
///
/// Threads: any may call it. A reader that stalls holds the callers up once, for under a second.
/// Lifetime: it is never destroyed, and the process's exit waits a while for the backlog.
/// Errors: none. A closed stderr drops each line, and raises no SIGPIPE.
class StderrWriter {
 public:
  /// Makes the line that stands in the log for this many dropped ones.
  using DropNotice = std::string (*)(std::uint64_t lines);

  [[nodiscard]] static StderrWriter& instance();

  void write(std::string line, DropNotice notice);
  /// Waits for the backlog to be written, unless stderr stalls or takes very long.
  void flush();
  /// Since the process began.
  [[nodiscard]] std::uint64_t dropped();

 private:
  struct Waiting {
    std::string line;
    std::uint64_t dropped_after = 0;
    DropNotice notice = nullptr;
  };

  StderrWriter() = default;
  bool wait_until_written(std::unique_lock<std::mutex>& lock, Duration limit);
  void write_backlog();

  std::mutex mutex_;
  std::condition_variable emptied_;
  std::deque<Waiting> backlog_;  ///< Unless it is empty, a thread is writing its first line.
  std::size_t backlog_bytes_ = 0;
  std::uint64_t written_ = 0;  ///< Lines of the backlog.
  std::uint64_t dropped_ = 0;
  bool stalled_ = false;  ///< A caller has waited in vain for this backlog, so no other does.
};

}  // namespace keelson::detail
