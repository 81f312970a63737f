#include <keelson/testkit/process.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <ostream>
#include <sstream>
#include <stdexcept>

#include "testkit/descriptor.hpp"

namespace keelson::testkit {
namespace {

/// A file in memory. Unlike a pipe, it never blocks its writer and can be read again.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) {
    if (::pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
      throw std::system_error{errno, std::generic_category(), "writing a program's input"};
    }
    ::fcntl(file_.get(), F_SETFL, O_APPEND);
  }

  [[nodiscard]] int descriptor() const { return file_.get(); }

  [[nodiscard]] std::string contents() const {
    std::string bytes;
    std::array<char, 65536> block{};
    for (;;) {
      const auto got = ::pread(file_.get(), block.data(), block.size(), std::ssize(bytes));
      if (got <= 0) return bytes;
      bytes.append(block.data(), static_cast<std::size_t>(got));
    }
  }

 private:
  Descriptor file_{::memfd_create("keelson", MFD_CLOEXEC), "making a file in memory"};
};

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.env.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.env) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool is_program(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

pid_t fork_and_exec(const Command& command, const std::array<int, 3>& streams) {
  const auto program = find_program(command.args.at(0));
  if (!program) throw std::runtime_error{"cannot run " + command.args[0] + ": no such program"};
  auto args = command.args;
  auto environment = environment_for(command);
  const auto argv = null_terminated(args);
  const auto envp = null_terminated(environment);
  const pid_t parent = ::getpid();

  const pid_t child = ::fork();
  if (child < 0) throw std::system_error{errno, std::generic_category(), "starting " + args[0]};
  if (child > 0) return child;

  // Other threads may hold locks at the fork, so nothing here allocates.
  constexpr int cannot_run = 127;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(cannot_run);
  ::setpgid(0, 0);
  for (int number = 1; number < NSIG; ++number) (void)std::signal(number, SIG_DFL);
  for (std::size_t i = 0; i < streams.size(); ++i) ::dup2(streams[i], static_cast<int>(i));
  // A listening socket that the child inherited would outlive the server that closes it.
  ::closefrom(static_cast<int>(streams.size()));
  if (!command.directory.empty() && ::chdir(command.directory.c_str()) != 0) ::_exit(cannot_run);
  ::execve(program->c_str(), argv.data(), envp.data());
  ::_exit(cannot_run);
}

/// Leaves the child unreaped, so that its id cannot pass to a process we might then signal.
int await_exit_code(pid_t child) {
  siginfo_t info{};
  while (::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOWAIT) != 0) {
    if (errno != EINTR) throw std::system_error{errno, std::generic_category(), "awaiting a child"};
  }
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

}  // namespace

struct Process::State {
  explicit State(const Command& command) : name(command.args.at(0)), in(command.input) {
    std::promise<pid_t> starting;
    auto started = starting.get_future();
    // The kernel kills the child when the thread that forked it ends, so each has its own.
    code = std::async(std::launch::async, [&, starting = std::move(starting)]() mutable {
      pid_t child = 0;
      try {
        child = fork_and_exec(command, {in.descriptor(), out.descriptor(), err.descriptor()});
      } catch (...) {
        starting.set_exception(std::current_exception());
        return 0;
      }
      starting.set_value(child);
      return await_exit_code(child);
    });
    pid = started.get();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    ::kill(pid, SIGKILL);
    ::kill(-pid, SIGKILL);
    code.wait();
    ::waitpid(pid, nullptr, 0);
  }

  std::string name;
  MemoryFile in;
  MemoryFile out;
  MemoryFile err;
  pid_t pid = 0;
  std::shared_future<int> code;
};

Process::Process(const Command& command) : state_(std::make_unique<State>(command)) {}
Process::Process(Process&&) noexcept = default;
Process& Process::operator=(Process&&) noexcept = default;
Process::~Process() = default;

int Process::pid() const { return state_->pid; }
std::string Process::out() const { return state_->out.contents(); }
std::string Process::err() const { return state_->err.contents(); }
void Process::signal(int number) const { ::kill(state_->pid, number); }

bool Process::running() const {
  return state_->code.wait_for(Duration::zero()) != std::future_status::ready;
}

Exit Process::wait(Duration limit) const {
  if (state_->code.wait_for(limit) != std::future_status::ready) {
    signal(SIGKILL);
    throw std::runtime_error{fmt::format("{} did not end within {}; its stderr:\n{}", state_->name,
                                         format_duration(limit), err())};
  }
  return {.code = state_->code.get(), .out = out(), .err = err()};
}

Exit Process::terminate() const {
  signal(SIGTERM);
  return wait();
}

Exit run_command(const Command& command, Duration limit) { return Process{command}.wait(limit); }

std::optional<std::filesystem::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (is_program(name)) return std::filesystem::absolute(name);
    return std::nullopt;
  }
  const char* path = std::getenv("PATH");
  std::istringstream folders{path != nullptr ? path : ""};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto candidate = std::filesystem::path{folder} / name;
    if (is_program(candidate)) return std::filesystem::absolute(candidate);
  }
  return std::nullopt;
}

std::ostream& operator<<(std::ostream& out, const Exit& exit) {
  return out << "exit " << exit.code << "\nstdout:\n" << exit.out << "\nstderr:\n" << exit.err;
}

}  // namespace keelson::testkit
