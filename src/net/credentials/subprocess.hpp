#pragma once
#include <keelson/result.hpp>

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson::wire {

/// A program whose output is collected without blocking. It has no input, and shares our stderr.
class Subprocess {
 public:
  /// Looks a bare `command` up in PATH, and uses no shell. `environment` is laid over our own.
  /// Errors: `not_found`, `failed`.
  [[nodiscard]] static Result<std::unique_ptr<Subprocess>> start(
      const std::string& command, const std::vector<std::string>& arguments,
      const std::map<std::string, std::string>& environment);

  Subprocess(pid_t process, int pipe) : process_(process), pipe_(pipe) {}
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  /// Kills the program if it is still running.
  ~Subprocess();

  /// Nothing while it runs; then, once, its output, or an error if it failed or wrote too much.
  [[nodiscard]] std::optional<Result<std::string>> poll();

 private:
  pid_t process_;  // 0 once reaped.
  int pipe_;
  std::string output_;
};

}  // namespace keelson::wire
