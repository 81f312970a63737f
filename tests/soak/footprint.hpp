#pragma once
#include <cstddef>
#include <string>
#include <vector>

namespace keelson::test::soak {

/// What a process holds at one moment.
struct Sample {
  std::size_t rss_kib = 0;
  std::size_t descriptors = 0;
};

[[nodiscard]] Sample sample_process(int pid);

/// What it held during one round of faults. Pools fill after an outage and empty at the next, so it
/// is the fewest descriptors that shows a leak.
struct Footprint {
  std::size_t median_rss_kib = 0;
  std::size_t most_rss_kib = 0;
  std::size_t fewest_descriptors = 0;
  std::size_t most_descriptors = 0;
};

/// `samples` must not be empty.
[[nodiscard]] Footprint footprint_of(std::vector<Sample> samples);

/// How much the last round may hold above the second. The first is a warm-up. Each round breaks
/// hundreds of connections, and the pools' own floor varies by about 15.
inline constexpr std::size_t allowed_rss_kib = 1024;
inline constexpr std::size_t allowed_descriptors = 20;
inline constexpr std::size_t rounds_to_judge = 3;

/// What has grown by more than is allowed, over at least `rounds_to_judge` rounds.
[[nodiscard]] std::vector<std::string> leaks_in(const std::vector<Footprint>& rounds);

}  // namespace keelson::test::soak
