#include "net/credentials/subprocess.hpp"
#include <keelson/text.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace keelson::wire {
namespace {

Error system_failure(int number) { return {Errc::failed, std::generic_category().message(number)}; }

std::vector<char*> as_argv(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

Result<pid_t> spawn_program(const Subprocess& program, int output) {
  std::vector<std::string> words = program.arguments;
  words.insert(words.begin(), program.command);
  std::vector<std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!program.environment.contains(text.substr(0, text.find('=')))) variables.push_back(text);
  }
  for (const auto& [name, value] : program.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!program.has_terminal) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, program.command.c_str(), &files, nullptr,
                                     as_argv(words).data(), as_argv(variables).data());
  posix_spawn_file_actions_destroy(&files);
  if (failure == ENOENT) return Error{Errc::not_found, "the program was not found"};
  if (failure != 0) return system_failure(failure);
  return child;
}

/// Sets `child` to 0. If the embedder reaps children itself, the output alone decides.
Result<void> reap_child(pid_t& child) {
  int status = 0;
  while (child != 0 && ::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  child = 0;
  if (status == 0) return {};
  return Error{Errc::failed, WIFSIGNALED(status)
                                 ? fmt::format("it was ended by signal {}", WTERMSIG(status))
                                 : fmt::format("it exited with status {}", WEXITSTATUS(status))};
}

/// Adds what has been printed to `output`. At the end of it, the descriptor becomes -1.
Result<void> read_printed(pollfd& printed, std::string& output) {
  if (printed.revents == 0) return {};
  std::array<char, 4096> piece{};
  const auto count = std::max<ssize_t>(::read(printed.fd, piece.data(), piece.size()), 0);
  output.append(piece.data(), static_cast<std::size_t>(count));
  if (count == 0) printed.fd = -1;
  if (output.size() <= limits::plugin_output_bytes) return {};
  return Error{Errc::failed, "its output is " + larger_than(limits::plugin_output_bytes)};
}

/// `events` are the output, the child's end and a stop. One that is over becomes -1.
Result<std::string> collect_output(pid_t& child, std::array<pollfd, 3> events, Duration limit) {
  auto& [printed, ended, stopped] = events;
  const TimePoint deadline = std::chrono::steady_clock::now() + limit;
  std::string output;
  while (printed.fd >= 0 || ended.fd >= 0) {
    // It may have left a daemon behind that holds the pipe open.
    const bool answered = child == 0 && !output.empty();
    const auto left = (deadline - std::chrono::steady_clock::now()) / std::chrono::milliseconds{1};
    const int ready =
        ::poll(events.data(), events.size(), answered ? 0 : std::max(0, static_cast<int>(left)));
    if (ready < 0 && errno == EINTR) continue;
    if (ready < 0) return system_failure(errno);
    if (ready == 0 && answered) break;
    if (ready == 0) return Error{Errc::failed, "gave no answer in " + format_duration(limit)};
    if (stopped.revents != 0) return Error{Errc::cancelled, "cancelled"};
    if (auto read = read_printed(printed, output); !read) return read.error();
    if (ended.revents == 0) continue;
    ended.fd = -1;
    if (auto reaped = reap_child(child); !reaped) return reaped.error();
  }
  if (auto reaped = reap_child(child); !reaped) return reaped.error();
  return output;
}

struct OwnedDescriptor {
  explicit OwnedDescriptor(long result) : number(static_cast<int>(result)) {}
  OwnedDescriptor(const OwnedDescriptor&) = delete;
  OwnedDescriptor& operator=(const OwnedDescriptor&) = delete;
  ~OwnedDescriptor() { ::close(number); }
  int number;
};

}  // namespace

Result<std::string> run_subprocess(const Subprocess& program, const std::stop_token& stop) {
  const OwnedDescriptor stopped{::eventfd(0, EFD_CLOEXEC)};
  std::array<int, 2> ends{};
  if (stopped.number < 0 || ::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure(errno);
  const OwnedDescriptor printed{ends[0]};
  termios modes{};
  const bool has_modes = program.has_terminal && ::tcgetattr(STDIN_FILENO, &modes) == 0;
  auto child = spawn_program(program, OwnedDescriptor{ends[1]}.number);
  if (!child) return child.error();

  // Where the kernel has no pidfd, poll passes over the -1 and the end of the output decides.
  const OwnedDescriptor ended{::syscall(SYS_pidfd_open, *child, 0)};  // NOLINT(*-vararg)
  const std::stop_callback wake{stop, [&] { ::eventfd_write(stopped.number, 1); }};
  auto output = collect_output(
      *child, {{{printed.number, POLLIN}, {ended.number, POLLIN}, {stopped.number, POLLIN}}},
      program.limit);
  if (*child == 0) return output;
  ::kill(*child, SIGKILL);
  std::ignore = reap_child(*child);
  // It may have turned echoing off to ask for a password.
  if (has_modes && ::tcgetpgrp(STDIN_FILENO) == ::getpgrp()) {
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  return output;
}

}  // namespace keelson::wire
