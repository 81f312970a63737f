#include "net/credentials/subprocess.hpp"
#include <keelson/text.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace keelson::wire {
namespace {

std::vector<char*> as_argv(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& additions) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : additions) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

Result<std::unique_ptr<Subprocess>> Subprocess::start(
    const std::string& command, const std::vector<std::string>& arguments,
    const std::map<std::string, std::string>& environment) {
  std::vector<std::string> words{command};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> variables = environment_with(environment);

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    return Error{Errc::failed, std::generic_category().message(errno)};
  }
  const auto [ours, theirs] = ends;
  ::fcntl(ours, F_SETFL, O_NONBLOCK);  // NOLINT(*-vararg)

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, theirs, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t process = 0;
  const int failure = ::posix_spawnp(&process, command.c_str(), &files, nullptr,
                                     as_argv(words).data(), as_argv(variables).data());
  posix_spawn_file_actions_destroy(&files);
  ::close(theirs);
  if (failure == 0) return std::make_unique<Subprocess>(process, ours);
  ::close(ours);
  if (failure == ENOENT) return Error{Errc::not_found, "the program was not found"};
  return Error{Errc::failed, std::generic_category().message(failure)};
}

Subprocess::~Subprocess() {
  ::close(pipe_);
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<Result<std::string>> Subprocess::poll() {
  // Asked before reading, so that all it wrote before it ended is in the pipe. If the embedder
  // reaps children itself, the status is lost and the output alone decides.
  int status = 0;
  if (::waitpid(process_, &status, WNOHANG) != 0) process_ = 0;

  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = ::read(pipe_, piece.data(), piece.size())) > 0;) {
    output_.append(piece.data(), static_cast<std::size_t>(count));
    if (output_.size() > limits::plugin_output_bytes) {
      return Error{Errc::failed, "its output is " + larger_than(limits::plugin_output_bytes)};
    }
  }
  if (process_ != 0) return std::nullopt;
  if (WIFSIGNALED(status)) {
    return Error{Errc::failed, fmt::format("it was ended by signal {}", WTERMSIG(status))};
  }
  if (WEXITSTATUS(status) != 0) {
    return Error{Errc::failed, fmt::format("it exited with status {}", WEXITSTATUS(status))};
  }
  return Result<std::string>{std::move(output_)};
}

}  // namespace keelson::wire
