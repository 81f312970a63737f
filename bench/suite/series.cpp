#include "bench/suite/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace keelson::bench {
namespace {

std::string three_digits(double number) {
  const double size = std::abs(number);
  return fmt::format("{:.{}f}", number, (size < 100 ? 1 : 0) + (size < 10 ? 1 : 0));
}

std::string spelled_bytes(double bytes) {
  constexpr double kibibyte = 1024;
  if (bytes < 10 * kibibyte) return fmt::format("{:.0f} B", bytes);
  if (bytes < kibibyte * kibibyte) return three_digits(bytes / kibibyte) + " KiB";
  return three_digits(bytes / kibibyte / kibibyte) + " MiB";
}

}  // namespace

std::string spelled(double number, Unit unit) {
  switch (unit) {
    case Unit::bytes: return spelled_bytes(number);
    case Unit::microseconds: return three_digits(number) + " us";
    case Unit::milliseconds: return three_digits(number) + " ms";
    case Unit::seconds: return three_digits(number) + " s";
    case Unit::per_second:
      return number < 1e6 ? three_digits(number) + "/s" : three_digits(number / 1e6) + " million/s";
    case Unit::ratio: break;
  }
  if (number > 0 && number < 0.3) return fmt::format("1/{:.1f}", 1 / number);
  return three_digits(number) + 'x';
}

double median(Series runs) {
  if (runs.empty()) return 0;
  std::ranges::sort(runs);
  return (runs[(runs.size() - 1) / 2] + runs[runs.size() / 2]) / 2;
}

Series ratios(const Series& above, const Series& below) {
  Series each;
  std::ranges::transform(above, below, std::back_inserter(each), std::divides{});
  return each;
}

}  // namespace keelson::bench
