#include "net/telemetry/stderr_writer.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>

namespace keelson::detail {
namespace {

constexpr std::size_t most_backlog_bytes = std::size_t{1} << 20U;
/// Lets a line reach a terminal, or a briefly full pipe, before what its caller prints next.
constexpr std::chrono::milliseconds wait_for_line{50};
/// Lets a reader that is merely outrun lose nothing.
constexpr std::chrono::milliseconds wait_for_room{500};
constexpr std::chrono::seconds flush_silence{2};
constexpr std::chrono::seconds longest_flush{10};

/// Keeps SIGPIPE from this thread's write, and leaves the process's handling of it alone.
ssize_t write_without_sigpipe(std::string_view bytes) {
  sigset_t sigpipe{};
  sigset_t before{};
  ::sigemptyset(&sigpipe);
  ::sigaddset(&sigpipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const ssize_t written = ::write(STDERR_FILENO, bytes.data(), bytes.size());
  const int cause = errno;
  const timespec at_once{};
  if (written < 0 && cause == EPIPE) ::sigtimedwait(&sigpipe, nullptr, &at_once);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = cause;
  return written;
}

enum class IfFull : std::uint8_t { stop, wait };

/// Takes what it writes off `rest`. False if stderr is closed or broken.
bool write_to_stderr(std::string_view& rest, IfFull if_full) {
  while (!rest.empty()) {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    const int ready = ::poll(&output, 1, if_full == IfFull::wait ? -1 : 0);
    if (ready == 0) break;
    // A pipe that is ready takes this much without blocking.
    const ssize_t written = ready < 0 ? -1 : write_without_sigpipe(rest.substr(0, PIPE_BUF));
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR && errno != EAGAIN) {
      return false;
    } else if (if_full == IfFull::stop) {
      break;
    }
  }
  return true;
}

}  // namespace

StderrWriter& StderrWriter::instance() {
  // Its thread may be blocked in a write when the process ends.
  static StderrWriter* const writer = [] {
    std::ignore = std::atexit([] { instance().flush(); });
    return new StderrWriter;
  }();
  return *writer;
}

void StderrWriter::write(std::string line, DropNotice notice) {
  std::unique_lock lock{mutex_};
  const auto is_full = [&] {
    return !backlog_.empty() && backlog_bytes_ + line.size() > most_backlog_bytes;
  };
  if (is_full() && !stalled_ && !wait_until_written(lock, wait_for_room)) stalled_ = true;
  if (is_full()) {
    ++dropped_;
    ++backlog_.back().dropped_after;
    backlog_.back().notice = notice;
    return;
  }

  const bool first = backlog_.empty();
  if (first) {
    std::string_view rest = line;
    // A terminal that is ready may have room for only part of a line, and would block for the rest.
    if (::isatty(STDERR_FILENO) == 0 && !write_to_stderr(rest, IfFull::stop)) {
      ++dropped_;
      return;
    }
    if (rest.empty()) return;
    line.erase(0, line.size() - rest.size());
    try {
      std::thread{[this] { write_backlog(); }}.detach();
    } catch (const std::system_error&) {
      ++dropped_;
      return;
    }
    stalled_ = false;
  }
  backlog_bytes_ += line.size();
  backlog_.push_back({.line = std::move(line)});
  if (first) wait_until_written(lock, wait_for_line);
}

void StderrWriter::write_backlog() {
  std::unique_lock lock{mutex_};
  while (!backlog_.empty()) {
    Waiting& next = backlog_.front();
    std::string_view rest = next.line;
    lock.unlock();
    const bool sent = write_to_stderr(rest, IfFull::wait);
    lock.lock();
    ++(sent ? written_ : dropped_);
    backlog_bytes_ -= next.line.size();
    if (sent && next.dropped_after > 0) {
      next.line = next.notice(std::exchange(next.dropped_after, 0));
      backlog_bytes_ += next.line.size();
    } else {
      backlog_.pop_front();
    }
  }
  emptied_.notify_all();
}

bool StderrWriter::wait_until_written(std::unique_lock<std::mutex>& lock, Duration limit) {
  return emptied_.wait_for(lock, limit, [this] { return backlog_.empty(); });
}

void StderrWriter::flush() {
  std::unique_lock lock{mutex_};
  for (Duration waited{}; waited < longest_flush; waited += flush_silence) {
    const std::uint64_t before = written_;
    if (wait_until_written(lock, flush_silence) || written_ == before) return;
  }
}

std::uint64_t StderrWriter::dropped() {
  const std::scoped_lock lock{mutex_};
  return dropped_;
}

}  // namespace keelson::detail
