#pragma once
#include <keelson/time.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>

namespace keelson::simulation {

/// Seeded choices. The standard's distributions are not used, since they differ between libraries.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Dice of their own, so that one part's throws do not shift another's.
  [[nodiscard]] Dice fork() { return Dice{engine_()}; }

  [[nodiscard]] std::size_t below(std::size_t bound) { return engine_() % bound; }
  [[nodiscard]] bool percent(std::size_t chance) { return below(100) < chance; }
  /// Never zero.
  [[nodiscard]] Duration up_to(Duration longest) {
    return Duration{1 + below(static_cast<std::size_t>(longest.count()))};
  }
  template <class Range>
  [[nodiscard]] auto pick(const Range& choices) {
    return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(below(std::size(choices))));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace keelson::simulation
