#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// What the words in a status usually mean, for kinds that have no rule.
namespace keelson::judging {

/// In lower case: "TLSNotReady" and "tls_not-ready" are both {"tls", "not", "ready"}.
[[nodiscard]] std::vector<std::string> words_of(std::string_view name);

/// Whether `word` is in `list`, whose words are parted by spaces.
[[nodiscard]] bool is_among(std::string_view word, std::string_view list);
[[nodiscard]] bool has_any(const std::vector<std::string>& words, std::string_view list);

enum class Tone : std::uint8_t { neutral, good, busy, bad };

/// What it means for a condition of this type to be True.
[[nodiscard]] Tone tone_of_condition(std::string_view type);
/// What it means for a phase to have this value, or a condition this reason.
[[nodiscard]] Tone tone_of_state(std::string_view state);

/// Whether a condition of this type speaks for the whole object, so that even Ready=True does not
/// outweigh it.
[[nodiscard]] bool is_decisive_condition(std::string_view type);

}  // namespace keelson::judging
