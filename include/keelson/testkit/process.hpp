#pragma once
#include <keelson/testkit/eventually.hpp>

#include <filesystem>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson::testkit {

struct Command {
  std::vector<std::string> args;  ///< The program first. No shell is involved.
  std::string input;              ///< All of its standard input.
  /// Changes to this process's environment; `std::nullopt` removes a variable.
  std::map<std::string, std::optional<std::string>> env;
  std::filesystem::path directory;  ///< Empty: the current one.
};

/// How a program ended.
struct Exit {
  int code = 0;  ///< 128 plus the signal's number if one ended it.
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& out, const Exit& exit);

/// A child process whose output is captured. It is killed when this is destroyed, and when the test
/// program dies, however that happens.
class Process {
 public:
  /// Throws if there is no such program.
  explicit Process(const Command& command);
  Process(Process&&) noexcept;
  Process& operator=(Process&&) noexcept;
  ~Process();

  [[nodiscard]] int pid() const;
  [[nodiscard]] bool running() const;
  /// All it has written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  void signal(int number) const;
  /// Once `limit` has passed, kills it and throws.
  Exit wait(Duration limit = patience) const;
  /// Sends SIGTERM and waits.
  Exit terminate() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs a program to its end. Once `limit` has passed, kills it and throws.
Exit run_command(const Command& command, Duration limit = patience);

/// Where `name` is on PATH, if anywhere.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace keelson::testkit
