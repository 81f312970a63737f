#pragma once
#include <keelson/codec.hpp>

#include <cstdint>
#include <vector>

namespace keelson::bench {

struct Latency {
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
};
BOOST_DESCRIBE_STRUCT(Latency, (), (p50_ms, p99_ms, max_ms))

/// Counts any number of delays in fixed memory. Percentiles are rounded up, by less than 1 %.
class Delays {
 public:
  Delays();

  void add(Duration delay);
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] Latency latency() const;

 private:
  [[nodiscard]] std::uint64_t nanoseconds_at(double share) const;

  std::vector<std::uint32_t> buckets_;
  std::uint64_t count_ = 0;
  std::uint64_t longest_ = 0;
};

}  // namespace keelson::bench
