#include "bench/common/latency.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace keelson::bench {
namespace {

/// A bucket keeps a number's top eight bits, so each doubling takes this many.
constexpr std::uint64_t buckets_per_doubling = 128;

std::size_t bucket_of(std::uint64_t number) {
  const auto dropped = static_cast<unsigned>(std::bit_width(number >> 8U));
  return dropped * buckets_per_doubling + (number >> dropped);
}

std::uint64_t top_of_bucket(std::size_t bucket) {
  const std::uint64_t dropped = std::max<std::uint64_t>(bucket / buckets_per_doubling, 1) - 1;
  return ((bucket - dropped * buckets_per_doubling + 1) << dropped) - 1;
}

}  // namespace

Delays::Delays() : buckets_(bucket_of(UINT64_MAX) + 1) {}

void Delays::add(Duration delay) {
  const auto nanoseconds = static_cast<std::uint64_t>(
      std::chrono::nanoseconds{std::max(delay, Duration::zero())}.count());
  ++buckets_[bucket_of(nanoseconds)];
  ++count_;
  longest_ = std::max(longest_, nanoseconds);
}

std::uint64_t Delays::nanoseconds_at(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  std::size_t bucket = 0;
  for (std::uint64_t passed = buckets_[0]; passed < rank;) passed += buckets_[++bucket];
  return std::min(top_of_bucket(bucket), longest_);
}

Latency Delays::latency() const {
  const auto at = [&](double share) { return static_cast<double>(nanoseconds_at(share)) / 1e6; };
  return {.p50_ms = at(0.5), .p99_ms = at(0.99), .max_ms = at(1)};
}

}  // namespace keelson::bench
