#pragma once
#include "bench/suite/results.hpp"
#include "bench/suite/series.hpp"

/// \file
/// From the runs to the figures that are published, and their targets.

namespace keelson::bench {

/// Something measured of both programs, of which less is better.
struct Comparison {
  std::string measure;
  Unit unit = Unit::bytes;
  Series keelson;
  Series peer;
  std::optional<double> target;  ///< The most that keelson's may be of the peer's.
  bool charted = false;
};
[[nodiscard]] std::vector<Comparison> comparisons(const Results& results);

/// A line of the table. The figure is the median of its runs.
struct Figure {
  std::string measure;
  Unit unit = Unit::ratio;
  Series runs;                   ///< Empty: not measured.
  std::optional<double> target;  ///< The most that it may be. Without one, it is only published.
  std::string detail;

  /// "met", "missed", "not measured", or empty.
  [[nodiscard]] std::string_view verdict() const;
};
[[nodiscard]] std::vector<Figure> figures(const Results& results);

[[nodiscard]] std::string as_table(const Results& results);

}  // namespace keelson::bench
