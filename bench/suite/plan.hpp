#pragma once
#include <algorithm>
#include <set>

#include "bench/suite/results.hpp"

namespace keelson::bench {

/// What one run of the suite is to measure.
struct Plan {
  std::set<Part> parts;
  std::size_t runs = 3;
  std::size_t shrink = 1;  ///< Divides every count and wait, to try the suite rather than measure.
  bool distinct = false;   ///< The real server's Pods all differ.
  std::string pods_from;   ///< As in `Population`.

  [[nodiscard]] bool has(Part part) const { return parts.contains(part); }
  [[nodiscard]] std::size_t sized(std::size_t full) const {
    return std::max<std::size_t>(1, full / shrink);
  }
  [[nodiscard]] double sized_seconds(double full) const {
    return full / static_cast<double>(shrink);
  }
};

}  // namespace keelson::bench
