#include "soak/footprint.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace keelson::test::soak {

Sample sample_process(int pid) {
  const std::filesystem::path folder = fmt::format("/proc/{}", pid);
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream{folder / "statm"} >> mapped_pages >> resident_pages;
  return {.rss_kib = resident_pages * static_cast<std::size_t>(::getpagesize()) / 1024,
          .descriptors = static_cast<std::size_t>(
              std::ranges::distance(std::filesystem::directory_iterator{folder / "fd"}))};
}

Footprint footprint_of(std::vector<Sample> samples) {
  std::ranges::sort(samples, {}, &Sample::rss_kib);
  const auto [fewest, most] = std::ranges::minmax(samples, {}, &Sample::descriptors);
  return {.median_rss_kib = samples.at(samples.size() / 2).rss_kib,
          .most_rss_kib = samples.back().rss_kib,
          .fewest_descriptors = fewest.descriptors,
          .most_descriptors = most.descriptors};
}

std::vector<std::string> leaks_in(const std::vector<Footprint>& rounds) {
  const Footprint& warm = rounds.at(1);
  const Footprint& last = rounds.back();
  std::vector<std::string> leaks;
  if (last.median_rss_kib > warm.median_rss_kib + allowed_rss_kib) {
    leaks.push_back(
        fmt::format("RSS grew from {} to {} KiB", warm.median_rss_kib, last.median_rss_kib));
  }
  if (last.fewest_descriptors > warm.fewest_descriptors + allowed_descriptors) {
    leaks.push_back(fmt::format("descriptors grew from {} to {}", warm.fewest_descriptors,
                                last.fewest_descriptors));
  }
  return leaks;
}

}  // namespace keelson::test::soak
