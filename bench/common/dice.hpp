#pragma once
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace keelson::bench {

/// The alphabet of Kubernetes' generated names.
inline constexpr std::string_view name_letters = "bcdfghjklmnpqrstvwxz2456789";

/// Random text from a seed. Pods are made anew for every event, so seeding must cost nothing, which
/// rules out the standard engines: this is SplitMix64.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) { state_ = next(); }

  std::size_t below(std::size_t limit) { return (next() >> 32U) * limit >> 32U; }

  std::string letters(std::size_t count, std::string_view alphabet = name_letters) {
    std::string text(count, ' ');
    for (char& letter : text) letter = alphabet[below(alphabet.size())];
    return text;
  }
  std::string hex(std::size_t count) { return letters(count, "0123456789abcdef"); }

  std::string uid() {
    std::string text = hex(36);
    for (const std::size_t dash : {8U, 13U, 18U, 23U}) text[dash] = '-';
    return text;
  }

  /// One of a few, which a dictionary will soon know.
  std::string common_word() {
    static constexpr auto words = std::to_array<std::string_view>(
        {"accounts", "audit",   "basket",  "billing",   "catalog", "checkout", "delivery", "export",
         "fraud",    "gateway", "images",  "inventory", "ledger",  "mailer",   "media",    "orders",
         "payments", "pricing", "profile", "ranking",   "reports", "search",   "sessions", "tax"});
    return std::string{words.at(below(words.size()))};
  }

  /// One of millions.
  std::string rare_word() {
    std::string word;
    for (std::size_t syllables = 2 + below(4); syllables > 0; --syllables) {
      word += letters(1, "bcdfghklmnprstvz");
      word += letters(1, "aeiou");
    }
    return word;
  }

 private:
  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace keelson::bench
