#pragma once
#include <atomic>
#include <cstdint>

namespace keelson::detail {

/// A place in the order in which things happened in this process. Unlike two readings of a clock,
/// no two are equal. `Moment{}` is before them all.
enum class Moment : std::uint64_t {};

[[nodiscard]] inline Moment this_moment() {
  static std::atomic<std::uint64_t> last = 0;
  return Moment{++last};
}

}  // namespace keelson::detail
