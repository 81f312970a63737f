#pragma once
#include <string>

#include "bench/ledger.hpp"
#include "bench/options.hpp"

namespace keelson::bench {

/// One phase, from its first event until every Pod had settled. An operation is a listed Pod, an
/// event, or in the patch scenario a write with the event before it and its echo.
struct Measurement {
  std::uint64_t operations = 0;
  std::uint64_t reconciles = 0;
  double seconds = 0;
  double per_second = 0;
  double cpu_us_per_operation = 0;
  double server_cpu_us_per_operation = 0;
  Latency latency;  ///< From when each event was due.
  std::uint64_t rss_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Measurement, (),
                      (operations, reconciles, seconds, per_second, cpu_us_per_operation,
                       server_cpu_us_per_operation, latency, rss_bytes))

struct Report {
  Options options;
  Measurement sync;
  std::optional<Measurement> top_rate;  ///< Every event due at once.
  std::optional<Measurement> paced;
  std::uint64_t rss_bytes_at_start = 0;
  std::uint64_t rss_bytes_per_pod = 0;  ///< All that the first list added.
  std::uint64_t peak_rss_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Report, (),
                      (options, sync, top_rate, paced, rss_bytes_at_start, rss_bytes_per_pod,
                       peak_rss_bytes))

[[nodiscard]] std::string as_table(const Report& report);

}  // namespace keelson::bench
