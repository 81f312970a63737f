#pragma once
#include <keelson/time.hpp>

#include <map>
#include <stop_token>
#include <string>
#include <vector>

namespace keelson::wire {

struct Subprocess {
  std::string command;  ///< Looked up in PATH if it is bare. No shell is involved.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  ///< Laid over our own.
  bool has_terminal = false;  ///< Whether it reads our standard input, or else nothing.
  Duration limit{};
};

/// Runs the program, which shares our stderr, and gives its output. This blocks until it ends, and
/// kills it at its limit or at `stop`. Errors: `not_found`, `failed`, `cancelled`.
[[nodiscard]] Result<std::string> run_subprocess(const Subprocess& program,
                                                 const std::stop_token& stop);

}  // namespace keelson::wire
