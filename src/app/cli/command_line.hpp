#pragma once
#include <string>
#include <vector>

namespace keelson::app {

/// Runs the command that `arguments` name, the first being the program, and gives the exit code.
[[nodiscard]] int run_command_line(std::vector<std::string> arguments);

}  // namespace keelson::app
