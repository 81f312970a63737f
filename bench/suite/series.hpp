#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace keelson::bench {

/// One number for each run.
using Series = std::vector<double>;

template <class Run, class Read>
[[nodiscard]] Series series_of(const std::vector<Run>& runs, Read read) {
  Series numbers;
  numbers.reserve(runs.size());
  for (const Run& run : runs) numbers.push_back(static_cast<double>(std::invoke(read, run)));
  return numbers;
}

/// 0 if there are no runs.
[[nodiscard]] double median(Series runs);
/// Run by run, as far as both go.
[[nodiscard]] Series ratios(const Series& above, const Series& below);

enum class Unit : std::uint8_t { bytes, microseconds, milliseconds, seconds, per_second, ratio };

/// To about three digits, with its unit: "34.2 KiB", "4.00x", "1/15.0".
[[nodiscard]] std::string spelled(double number, Unit unit);

}  // namespace keelson::bench
