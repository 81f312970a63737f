#pragma once
#include <span>
#include <string>
#include <vector>
#include "app/cli/words.hpp"

namespace keelson::app::gcp {

/// The command line of gcp-controller-manager, with its defaults.
class CommandLine {
 public:
  /// Errors: `bad_input`.
  [[nodiscard]] static Result<CommandLine> parse(std::span<const std::string> arguments);
  /// A line for each flag.
  [[nodiscard]] static std::string describe();

  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  [[nodiscard]] bool given(std::string_view name) const { return !all(name).empty(); }
  /// The last value given, or the default.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] bool on(std::string_view name) const { return text(name) == "true"; }

 private:
  explicit CommandLine(std::vector<GivenFlag> flags) : flags_(std::move(flags)) {}
  std::vector<GivenFlag> flags_;
};

}  // namespace keelson::app::gcp
