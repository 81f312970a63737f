#include "fuzz/target.hpp"

#include <algorithm>
#include <cstdint>
#include <random>
#include <stdexcept>

namespace keelson::fuzz {

std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

void expect(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error{"it is not so that " + std::string{property}};
}

void expect_refusal(const Error& error, Errc code) {
  expect(error.code == code && !error.message.empty(), "a refusal has its code and a cause");
}

std::vector<std::string_view> pieces_of(std::string_view input) {
  std::minstd_rand random{std::hash<std::string_view>{}(input)};
  const std::size_t longest = 1 + (random() % 40);
  std::vector<std::string_view> pieces;
  while (!input.empty()) {
    pieces.push_back(input.substr(0, 1 + (random() % longest)));
    input.remove_prefix(pieces.back().size());
  }
  return pieces;
}

std::vector<std::string> lines_of(std::string_view input) {
  std::vector<std::string> lines;
  while (!input.empty()) {
    lines.emplace_back(input.substr(0, input.find('\n')));
    input.remove_prefix(std::min(input.size(), lines.back().size() + 1));
  }
  return lines;
}

}  // namespace keelson::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto& [name, target] : keelson::fuzz::targets()) {
    target({reinterpret_cast<const char*>(data), size});
  }
  return 0;
}
