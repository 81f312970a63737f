#include "operator/cli/words.hpp"

#include <keelson/text.hpp>
#include "model/base/dns_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace keelson::cli {
namespace {

template <class Number>
Result<Number> parse_whole_text(std::string_view text, std::string_view expected) {
  const std::string digits{trim(text)};
  const char* const end = digits.data() + digits.size();
  Number number{};
  const auto [stop, failure] = std::from_chars(digits.data(), end, number);
  if (failure != std::errc{} || stop != end || !std::isfinite(static_cast<double>(number))) {
    return bad_input(fmt::format(R"(expected {}, found "{}")", expected, text));
  }
  return number;
}

}  // namespace

Error bad_input(std::string message) { return {Errc::bad_input, std::move(message)}; }

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const auto comma = std::min(text.find(','), text.size());
    if (const auto part = trim(text.substr(0, comma)); !part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& words, std::string_view between) {
  return fmt::format("{}", fmt::join(words, between));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 64;  // Each letter is compared with every candidate's.
  word = word.substr(0, longest_compared);
  // A shortened word ("signer") is far from its full form by edits alone.
  const auto best = std::ranges::min_element(candidates, {}, [word](const std::string& candidate) {
    const std::size_t edits = edit_distance(word, candidate);
    const bool shortened = word.size() > 2 && candidate.find(word) != std::string::npos;
    return std::pair{shortened ? std::min<std::size_t>(edits, 2) : edits, edits};
  });
  return best == candidates.end() ? std::string{} : *best;
}

Result<bool> parse_boolean(std::string_view text) {
  return choose<bool>(trim(text), {{"true", true}, {"false", false}});
}

Result<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole_text<std::int64_t>(text, "a whole number");
}

Result<double> parse_number(std::string_view text) {
  return parse_whole_text<double>(text, "a number");
}

Result<std::string> parse_dns_label(const std::string& text, std::string_view what) {
  if (detail::is_dns_label(text)) return text;
  return bad_input(fmt::format(
      R"("{}" cannot name {}: use up to 63 lower-case letters, digits and dashes)", text, what));
}

Result<std::string> parse_namespace(const std::string& text) {
  return parse_dns_label(text, "a namespace");
}

Result<std::string> parse_image(const std::string& text) {
  const auto visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (!text.empty() && std::ranges::all_of(text, visible)) return text;
  return bad_input("expected an image, such as example.com/name:tag");
}

Choices<LogLevel> log_levels() {
  return {{"debug", LogLevel::debug},
          {"info", LogLevel::info},
          {"warning", LogLevel::warning},
          {"error", LogLevel::error},
          {"off", LogLevel::off}};
}

Choices<LogFormat> log_formats() { return {{"text", LogFormat::text}, {"json", LogFormat::json}}; }

}  // namespace keelson::cli
