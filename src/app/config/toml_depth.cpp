#include "app/config/toml_depth.hpp"

#include <keelson/limits.hpp>

#include <algorithm>

namespace keelson::app {
namespace {

/// The length of the string or comment that `text` starts with, or else 1.
std::size_t toml_token_length(std::string_view text) {
  const char first = text.front();
  if (first == '#') return std::min(text.find('\n'), text.size());
  if (first != '"' && first != '\'') return 1;
  const bool block = text.starts_with(R"(""")") || text.starts_with("'''");
  const std::string_view quotes = text.substr(0, block ? 3 : 1);
  std::size_t at = quotes.size();
  while (at < text.size() && !text.substr(at).starts_with(quotes)) {
    at += first == '"' && text[at] == '\\' ? 2U : 1U;
  }
  // A block's own text may end in quotes.
  return std::min(block ? text.find_first_not_of(first, at) : at + 1, text.size());
}

}  // namespace

std::optional<std::size_t> first_too_deep_line(std::string_view toml) {
  std::size_t brackets = 0;
  std::size_t key_parts = 1;
  for (std::size_t at = 0; at < toml.size(); at += toml_token_length(toml.substr(at))) {
    const char letter = toml[at];
    if (letter == '[' || letter == '{') ++brackets;
    if ((letter == ']' || letter == '}') && brackets > 0) --brackets;
    if (letter == '.') ++key_parts;
    if (letter == '=' || letter == ',' || letter == '\n') key_parts = 1;
    if (std::max(brackets, key_parts) > limits::config_depth) {
      return 1 + static_cast<std::size_t>(std::ranges::count(toml.substr(0, at), '\n'));
    }
  }
  return std::nullopt;
}

}  // namespace keelson::app
