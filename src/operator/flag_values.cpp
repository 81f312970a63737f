#include "operator/flag_values.hpp"

#include "model/base/columns.hpp"
#include "operator/cli/words.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace keelson {

AnyFlag::AnyFlag(std::string name, detail::FlagState::Value fallback, std::string help)
    : state_(std::make_shared<detail::FlagState>(
          detail::FlagState{std::move(name), std::move(help), std::move(fallback)})) {}

const detail::FlagState::Value& detail::FlagState::value() const {
  if (parsed) return *parsed;
  throw std::logic_error{"--" + name +
                         " has no value yet: list it in Operator::flags, and read it no sooner "
                         "than in Operator::controllers"};
}

namespace program {
namespace {

using FlagValue = detail::FlagState::Value;
using WordList = std::vector<std::string>;

Result<int> parse_int(const std::string& text) {
  const auto number = cli::parse_integer(text);
  if (!number) return number.error();
  if (!std::in_range<int>(*number)) return cli::bad_input(text + " is out of range");
  return static_cast<int>(*number);
}

/// What it takes, and its default unless that is nothing.
std::pair<std::string, std::string> shown_as(const FlagValue& value) {
  if (const auto* on = std::get_if<bool>(&value)) return {"", *on ? "true" : ""};
  if (const auto* count = std::get_if<int>(&value)) return {"N", std::to_string(*count)};
  if (const auto* number = std::get_if<double>(&value)) return {"X", fmt::format("{}", *number)};
  if (const auto* time = std::get_if<Duration>(&value)) return {"DURATION", format_duration(*time)};
  if (const auto* words = std::get_if<WordList>(&value)) return {"A,B", cli::join(*words, ",")};
  return {"TEXT", std::get<std::string>(value)};
}

}  // namespace

bool is_switch(const detail::FlagState& flag) {
  return std::holds_alternative<bool>(flag.fallback);
}

Result<void> take_value(detail::FlagState& flag, const std::string& text) {
  const FlagValue& type = flag.fallback;
  if (is_switch(flag)) return cli::store(flag.parsed, cli::parse_boolean(text));
  if (std::holds_alternative<int>(type)) return cli::store(flag.parsed, parse_int(text));
  if (std::holds_alternative<double>(type)) return cli::store(flag.parsed, cli::parse_number(text));
  if (std::holds_alternative<Duration>(type)) {
    const auto read = cli::store(flag.parsed, parse_duration(text));
    return read ? read : cli::bad_input(read.error().text());
  }
  if (std::holds_alternative<std::string>(type)) {
    flag.parsed = text;
    return {};
  }
  if (!flag.parsed) flag.parsed = WordList{};
  std::ranges::move(cli::split_list(text), std::back_inserter(std::get<WordList>(*flag.parsed)));
  return {};
}

std::string flag_table(const std::vector<AnyFlag>& flags) {
  std::vector<detail::Row> rows;
  for (const AnyFlag& flag : flags) {
    const detail::FlagState& state = detail::FlagAccess::state(flag);
    const auto [takes, fallback] = shown_as(state.fallback);
    rows.push_back(
        {fmt::format("  --{} {}", state.name, takes),
         fallback.empty() ? state.help : fmt::format("{} (default: {})", state.help, fallback)});
  }
  return detail::align_columns(std::move(rows));
}

}  // namespace program
}  // namespace keelson
