#include "operator/cli/go_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include "operator/cli/words.hpp"

namespace keelson::cli {
namespace {

struct Spelling {
  std::string name;
  std::optional<std::string> value;
};

Spelling spelling_in(std::string_view argument) {
  if (argument.size() == 3 && argument.starts_with("-v") && argument[2] != '=') {
    return {.name = "v", .value = std::string{argument.substr(2)}};
  }
  argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
  const std::size_t equals = argument.find('=');
  Spelling spelling{.name = std::string{argument.substr(0, equals)}};
  std::ranges::replace(spelling.name, '_', '-');
  if (equals != std::string_view::npos) spelling.value = argument.substr(equals + 1);
  return spelling;
}

Result<std::string> go_boolean(const std::string& text) {
  for (const char* yes : {"1", "t", "T", "true", "True", "TRUE"}) {
    if (text == yes) return std::string{"true"};
  }
  for (const char* no : {"0", "f", "F", "false", "False", "FALSE"}) {
    if (text == no) return std::string{"false"};
  }
  return bad_input(fmt::format(R"(expected true or false, found "{}")", text));
}

Error unknown_flag(const std::string& name, std::span<const GoFlag> known) {
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const GoFlag& flag : known) names.emplace_back(flag.name);
  return bad_input(
      fmt::format("unknown flag --{}; the nearest is --{}", name, nearest(name, names)));
}

}  // namespace

Result<std::vector<GivenFlag>> parse_go_flags(std::span<const std::string> arguments,
                                              std::span<const GoFlag> known) {
  std::vector<GivenFlag> given;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] == "--") continue;
    if (!arguments[at].starts_with('-')) {
      return bad_input(fmt::format(
          R"(unexpected argument "{}"; a switch takes its value as --flag=false)", arguments[at]));
    }
    Spelling spelling = spelling_in(arguments[at]);
    const auto flag = std::ranges::find(known, spelling.name, &GoFlag::name);
    if (flag == known.end()) return unknown_flag(spelling.name, known);
    if (flag->type == GoFlag::Type::boolean) {
      auto value = go_boolean(spelling.value.value_or("true"));
      if (!value) return value.error().during("--" + spelling.name);
      spelling.value = std::move(*value);
    } else if (!spelling.value) {
      if (++at == arguments.size()) return bad_input("--" + spelling.name + " needs a value");
      spelling.value = arguments[at];
    }
    given.push_back({.name = flag->name, .value = std::move(*spelling.value)});
  }
  return given;
}

}  // namespace keelson::cli
