#pragma once
#include <keelson/log.hpp>
#include <keelson/result.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// \file
/// Reading what people type, for both flags and configuration keys. Errors are `bad_input`.

namespace keelson::cli {

[[nodiscard]] Error bad_input(std::string message);

/// "a, b,c" as its trimmed parts. Empty parts are dropped.
[[nodiscard]] std::vector<std::string> split_list(std::string_view text);
[[nodiscard]] std::string join(const std::vector<std::string>& words, std::string_view between);

/// How many characters must be added, dropped or replaced to turn one word into the other.
[[nodiscard]] std::size_t edit_distance(std::string_view from, std::string_view to);
/// The candidate most like `word`; of equals, the first. Empty if there are none.
[[nodiscard]] std::string nearest(std::string_view word,
                                  const std::vector<std::string>& candidates);

[[nodiscard]] Result<bool> parse_boolean(std::string_view text);
[[nodiscard]] Result<std::int64_t> parse_integer(std::string_view text);
[[nodiscard]] Result<double> parse_number(std::string_view text);
/// `what` is the thing to be named, as in "a namespace".
[[nodiscard]] Result<std::string> parse_dns_label(const std::string& text, std::string_view what);
[[nodiscard]] Result<std::string> parse_namespace(const std::string& text);
[[nodiscard]] Result<std::string> parse_image(const std::string& text);

/// The spellings of an enumeration.
template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

template <class T>
[[nodiscard]] std::vector<std::string> spellings(const Choices<T>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  return names;
}

template <class T>
[[nodiscard]] std::string spelling_of(const T& wanted, const Choices<T>& choices) {
  for (const auto& [spelling, value] : choices) {
    if (value == wanted) return spelling;
  }
  return {};
}

template <class T>
[[nodiscard]] Result<T> choose(std::string_view text, const Choices<T>& choices) {
  for (const auto& [spelling, value] : choices) {
    if (spelling == text) return value;
  }
  return bad_input("expected one of " + join(spellings(choices), ", ") + ", found \"" +
                   std::string{text} + '"');
}

[[nodiscard]] Choices<LogLevel> log_levels();
[[nodiscard]] Choices<LogFormat> log_formats();

/// Puts what was read into `target`, or passes its error on.
template <class Target, class T>
[[nodiscard]] Result<void> store(Target& target, Result<T> read) {
  if (!read) return read.error();
  target = std::move(*read);
  return {};
}

}  // namespace keelson::cli
