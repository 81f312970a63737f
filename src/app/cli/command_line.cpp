#include "app/cli/command_line.hpp"
#include "app/view/terminal.hpp"

#include <keelson/version.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Version.hpp>

#include <algorithm>
#include <iostream>
#include <sstream>
#include "app/cli/command.hpp"

namespace keelson::app {
namespace {

using Commands = Registry<Command>;

constexpr std::string_view program_footer = R"(Examples:
  keelson run --config config.toml     run the loops that the file names
  keelson watch pods -A -o name        see what a loop would see
  keelson top                          look inside a running manager
  keelson new DIR --group G --kind K   start an operator of your own
  keelson COMMAND --help               a command's flags and examples

Exit codes:
  0  done
  1  a resource failed, or the manager stopped on an error
  2  bad usage, configuration or input
  3  timed out
  4  the cluster was out of reach, or refused)";

/// CLI11 would read a file named "[a,b]" as two. No argument can hold this character, so it hides
/// the closing bracket until the word is delivered.
constexpr char bracket_guard = '\0';

/// A flag, and the words that CLI11 found for it.
struct BoundFlag {
  Flag flag;
  CLI::Option* option = nullptr;
};

void bind_flags(CLI::App& parser, const Flags& flags, std::vector<BoundFlag>& bound) {
  for (const Flag& flag : flags.all()) {
    const std::string help =
        flag.default_text.empty() ? flag.help : flag.help + " (default: " + flag.default_text + ")";
    CLI::Option* option = nullptr;
    if (flag.takes == Flag::Takes::nothing) {
      option = parser.add_flag(flag.names, help);
    } else {
      option = parser.add_option(flag.names, CLI::callback_t{}, help)->type_name(flag.value_name);
    }
    if (flag.takes == Flag::Takes::several) option->expected(1, -1)->allow_extra_args();
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->required(flag.is_required);
    bound.push_back({flag, option});
  }
}

Result<void> deliver_flags(const std::vector<BoundFlag>& bound) {
  for (const auto& [flag, option] : bound) {
    for (std::string given : option->results()) {
      if (given.ends_with(bracket_guard)) given.pop_back();
      if (auto taken = flag.take(given); !taken) {
        return bad_input(taken.error().text()).during(option->get_name());
      }
    }
  }
  return {};
}

std::string examples_footer(std::string_view examples) {
  std::string footer = examples.empty() ? "" : "Examples:";
  std::istringstream lines{std::string{examples}};
  for (std::string line; std::getline(lines, line);) footer += "\n  " + line;
  return footer;
}

/// `-A=false` as `--all-namespaces=false`, the one spelling of it that CLI11 reads.
std::string long_boolean(const std::string& word, const std::vector<BoundFlag>& bound) {
  for (const auto& [flag, option] : bound) {
    if (flag.takes != Flag::Takes::nothing || option->get_snames().empty()) continue;
    const std::string short_name = '-' + option->get_snames().front();
    if (word == short_name + "=true" || word == short_name + "=false") {
      return option->get_name() + word.substr(short_name.size());
    }
  }
  return word;
}

/// CLI11 wants the words last first. It also reads kubectl's `-o=json` as "=json", and has
/// `--context=` swallow the next word, so those two are taken apart for it.
std::vector<std::string> words_for_parser(const std::vector<std::string>& arguments,
                                          const std::vector<BoundFlag>& bound) {
  std::vector<std::string> words;
  for (const std::string& argument : arguments) {
    const std::string word = long_boolean(argument, bound);
    const auto equals = word.find('=');
    const bool short_form = word.starts_with('-') && equals == 2;
    const bool empty_value = word.starts_with("--") && equals == word.size() - 1;
    if (short_form || empty_value) {
      words.push_back(word.substr(0, equals));
      words.push_back(word.substr(equals + 1));
    } else {
      words.push_back(word);
    }
    if (words.back().ends_with(']')) words.back() += bracket_guard;
  }
  std::ranges::reverse(words);
  return words;
}

Error unknown_command(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& [known, entry] : Commands::all()) {
    if (!entry.about.hidden) names.emplace_back(known);
  }
  return bad_input("unknown command \"" + std::string{name} + "\"; the nearest is " +
                   nearest(name, names) + " (see keelson --help)");
}

/// Every command's flags, before and after the command's name.
class CommandLine {
 public:
  CommandLine() {
    parser_.set_version_flag("--version", "keelson " + std::string{version()}, "Print the version");
    parser_.require_subcommand(0, 1);
    parser_.get_formatter()->label("SUBCOMMAND", "COMMAND");
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
    parser_.get_formatter()->enable_footer_formatting(false);  // It would strip the indentation.
#endif
    bind_flags(parser_, shared_flags(call_, true), bound_);
    for (const auto& [name, entry] : Commands::all()) {
      if (entry.about.hidden) continue;
      CLI::App* parser =
          parser_.add_subcommand(std::string{name}, std::string{entry.about.summary});
      parser->group("Commands")->footer(examples_footer(entry.about.examples));
      Flags flags;
      commands_.emplace(name, entry.make()).first->second->declare(flags);
      bind_flags(*parser, flags, bound_);
      bind_flags(*parser, shared_flags(call_, entry.about.reaches_cluster), bound_);
    }
    parser_.footer(std::string{program_footer});
  }

  Result<int> run(const std::vector<std::string>& arguments) {
    try {
      auto words = words_for_parser(arguments, bound_);
      parser_.parse(words);
    } catch (const CLI::Success& help_or_version) {
      return parser_.exit(help_or_version);
    } catch (const CLI::ParseError& mistake) {
      const auto chosen = parser_.get_subcommands();
      const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
      return bad_input(std::string{mistake.what()} + " (see keelson " + name + "--help)");
    }
    if (parser_.get_subcommands().empty()) {
      std::cerr << parser_.help();
      return bad_input("no command was given");
    }
    const std::string name = parser_.get_subcommands().front()->get_name();
    if (Commands::all().at(name).about.raw_arguments) {
      return bad_input("flags go after " + name + ", not before it");
    }
    if (auto delivered = deliver_flags(bound_); !delivered) return delivered.error();
    call_.log = Logger{call_.log_format.value_or(LogFormat::text),
                       call_.log_level.value_or(LogLevel::info)};
    return commands_.at(name)->run(call_);
  }

 private:
  CLI::App parser_{"keelson runs Kubernetes control loops, and shows what they see.", "keelson"};
  Invocation call_;
  std::map<std::string_view, std::unique_ptr<Command>> commands_;
  std::vector<BoundFlag> bound_;
};

const Commands::Entry* raw_command(std::string_view name) {
  const auto found = Commands::all().find(name);
  const bool raw = found != Commands::all().end() && found->second.about.raw_arguments;
  return raw ? &found->second : nullptr;
}

Result<int> dispatch_command(std::vector<std::string> arguments) {
  const Commands::Entry* raw = nullptr;
  if (!arguments.empty()) {
    raw = raw_command(std::filesystem::path{arguments.front()}.filename().string());
    arguments.erase(arguments.begin());
  }
  if (raw == nullptr && !arguments.empty() && !arguments.front().starts_with('-')) {
    if (!Commands::all().contains(arguments.front())) return unknown_command(arguments.front());
    raw = raw_command(arguments.front());
    if (raw != nullptr) arguments.erase(arguments.begin());
  }
  if (raw != nullptr) return raw->make()->run({.arguments = std::move(arguments)});
  return CommandLine{}.run(arguments);
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  try {
    const auto outcome = dispatch_command(std::move(arguments));
    if (!outcome) return exit_with(outcome.error());
    // A full disk must not pass for success, whichever command was printing.
    const auto flushed = print_result("");
    return flushed || *outcome != 0 ? *outcome : exit_with(flushed.error());
  } catch (const std::exception& bug) {
    return exit_with(Error{Errc::failed, bug.what()}.during("internal error"));
  }
}

}  // namespace keelson::app
