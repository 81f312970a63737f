#pragma once
#include <keelson/cluster_config.hpp>
#include <keelson/log.hpp>
#include <keelson/time.hpp>

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>
#include "app/cli/registry.hpp"
#include "app/cli/words.hpp"

/// \file
/// A subcommand is one file in commands/, which nothing else names:
///
///     class WaitCommand final : public Command {
///      public:
///       static constexpr About about{.name = "wait",
///                                    .summary = "Wait until resources are current",
///                                    .examples = "keelson wait -f app.yaml --timeout 5m",
///                                    .reaches_cluster = true};
///
///       void declare(Flags& flags) override {
///         flags.several("-f,--filename", "PATH", paths_, "A file, a folder or -").required();
///         flags.duration("--timeout", timeout_, "How long to wait");
///         flags.choice("-o,--output", output_, {{"table", Output::table}, {"json", Output::json}},
///                      "How to print the result");
///       }
///       Result<int> run(const Invocation& call) override { ... }
///
///      private:
///       std::vector<std::string> paths_;
///       Duration timeout_ = std::chrono::seconds{60};  // The default, which --help shows.
///       Output output_ = Output::table;
///     };
///     const RegisterCommand<WaitCommand> wait_command;

namespace keelson::app {

/// One flag or positional argument, described without CLI11 so that only one file compiles that.
struct Flag {
  enum class Takes : std::uint8_t {
    nothing,   ///< `take` is given "true" or "false".
    one,       ///< The last one counts.
    one_each,  ///< One value each time that it is given.
    several,   ///< One or more values each time that it is given.
  };

  std::string names;  ///< "-n,--namespace". A name with no dash is a positional argument.
  std::string value_name;
  std::string help;
  std::string default_text;
  Takes takes = Takes::one;
  std::function<Result<void>(const std::string&)> take;
  bool is_required = false;
  std::vector<std::string> candidates;  ///< The values that a shell offers.

  Flag& required() {
    is_required = true;
    return *this;
  }
};

/// Binds flags to variables, whose present values are the defaults.
class Flags {
 public:
  Flag& add(Flag flag) { return flags_.emplace_back(std::move(flag)); }

  Flag& boolean(std::string names, bool& target, std::string help);
  Flag& text(std::string names, std::string value_name, std::string& target, std::string help);
  Flag& path(std::string names, std::filesystem::path& target, std::string help);
  Flag& duration(std::string names, Duration& target, std::string help);
  /// `-f a b -f c`
  Flag& several(std::string names, std::string value_name, std::vector<std::string>& target,
                std::string help);
  /// `--controllers a,b --controllers c`
  Flag& list(std::string names, std::string value_name, std::vector<std::string>& target,
             std::string help);

  /// A value that `parse` turns into a `Result` of the target's type.
  template <class Target, class Parse>
  Flag& parsed(std::string names, std::string value_name, Target& target, Parse parse,
               std::string help) {
    return add({.names = std::move(names),
                .value_name = std::move(value_name),
                .help = std::move(help),
                .take = [&target, parse](const std::string& given) {
                  return store(target, parse(given));
                }});
  }

  template <class T>
  Flag& choice(std::string names, T& target, std::type_identity_t<Choices<T>> choices,
               std::string help) {
    Flag& flag = add({.names = std::move(names),
                      .value_name = join(spellings(choices), "|"),
                      .help = std::move(help),
                      .default_text = spelling_of(target, choices),
                      .candidates = spellings(choices)});
    flag.take = [&target, known = std::move(choices)](const std::string& given) {
      return store(target, choose(given, known));
    };
    return flag;
  }

  [[nodiscard]] const std::deque<Flag>& all() const { return flags_; }

 private:
  Flag& repeated(std::string names, std::string value_name, std::vector<std::string>& target,
                 std::string help);

  std::deque<Flag> flags_;
};

/// What the flags that all commands share came to.
struct Invocation {
  ClusterChoice cluster;  ///< For `ClusterConfig::discover`.
  Logger log;             ///< On stderr, as --log-level and --log-format ask.
  std::optional<LogLevel> log_level;
  std::optional<LogFormat> log_format;
  std::vector<std::string> arguments;  ///< With `raw_arguments`: all that follows the name.
};

/// Those flags, bound to `call`.
[[nodiscard]] Flags shared_flags(Invocation& call, bool reaches_cluster);

class Command {
 public:
  struct About {
    std::string_view name;
    std::string_view summary;
    std::string_view examples;     ///< One a line, for the end of its --help.
    bool reaches_cluster = false;  ///< It takes --kubeconfig and --context.
    /// It reads all its arguments itself, --help too. A link of its name to keelson also runs it.
    bool raw_arguments = false;
    bool hidden = false;  ///< With `raw_arguments`: it is for scripts, and is offered to nobody.
  };

  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// Called whichever command is about to run, so it does nothing else.
  virtual void declare(Flags& /*flags*/) {}
  /// Gives the exit code, or an error for `exit_with` to print and turn into one.
  [[nodiscard]] virtual Result<int> run(const Invocation& call) = 0;
};

template <class Derived>
using RegisterCommand = Registry<Command>::Add<Derived>;

}  // namespace keelson::app
