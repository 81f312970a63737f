#pragma once
#include <string>

#include "bench/common/measurement.hpp"
#include "bench/scenarios/options.hpp"

namespace keelson::bench {

/// What reading a watch stream costs with nothing but OpenSSL.
struct Floor {
  double cpu_us_per_event = 0;
  std::uint64_t bytes_per_event = 0;
};
BOOST_DESCRIBE_STRUCT(Floor, (), (cpu_us_per_event, bytes_per_event))

/// The most that any of some replicas holds, and has added to its RSS since it started.
struct ReplicaMemory {
  std::size_t pods = 0;
  std::uint64_t added_bytes = 0;
  std::uint64_t added_bytes_at_peak = 0;
};
BOOST_DESCRIBE_STRUCT(ReplicaMemory, (), (pods, added_bytes, added_bytes_at_peak))

/// One run of a scenario. It has the phases that the scenario has.
struct Report {
  Options options;
  std::optional<Measurement> sync;
  std::optional<Measurement> top_rate;  ///< Every event due at once.
  std::optional<Measurement> paced;
  std::optional<Measurement> relist;
  std::optional<Measurement> messages;  ///< Between bare actors.
  std::optional<Measurement> quiet_alone;
  std::optional<Measurement> quiet_in_flood;
  std::optional<Measurement> handover;  ///< Of the shards that stay put.
  std::optional<ReplicaMemory> replica_alone;
  std::optional<ReplicaMemory> replica_of_four;

  std::optional<Floor> floor;
  std::optional<double> top_rate_floors;  ///< That phase's CPU for an operation, over the floor.
  std::uint64_t rss_bytes_at_start = 0;
  std::optional<double> rss_bytes_per_pod;  ///< All that the first list added.
  std::uint64_t peak_rss_bytes = 0;
  std::uint64_t signed_by_others = 0;  ///< Certificates from a signer that the run did not start.
};
BOOST_DESCRIBE_STRUCT(Report, (),
                      (options, sync, top_rate, paced, relist, messages, quiet_alone,
                       quiet_in_flood, floor, top_rate_floors, rss_bytes_at_start,
                       rss_bytes_per_pod, peak_rss_bytes, signed_by_others, handover, replica_alone,
                       replica_of_four))

[[nodiscard]] std::string as_table(const Report& report);

}  // namespace keelson::bench
