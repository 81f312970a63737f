#pragma once
#include <keelson/election.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "simulation/faults.hpp"

/// \file
/// One run: a storm in which users change objects and faults strike, time to settle, and then a
/// time in which nothing may be written. docs/testing.md has the method.

namespace keelson::simulation {

/// A group of loops, with the users who keep them busy.
enum class Topic : std::uint8_t {
  overrides,
  cluster_overrides,
  certificates,
  workload_identity,
  nodes,
  authenticator,
  kubedns,
  things,  ///< A loop as a user would write it, for faults that concern the runtime alone.
};
BOOST_DESCRIBE_ENUM(Topic, overrides, cluster_overrides, certificates, workload_identity, nodes,
                    authenticator, kubedns, things)

/// All that a run depends on.
struct Plan {
  std::uint32_t seed = 0;
  std::vector<Topic> topics;
  PerFault odds;  ///< In percent, of each occasion on which the fault could strike.
  std::optional<std::size_t> crash_after_write;  ///< Counting from 1.
  std::size_t replicas = 1;                      ///< More than one elect a leader.
  std::size_t shards = 1;
  int pace = 1;  ///< Stretches every period and delay. At 10, watches last as long as by default.
  bool protobuf = false;
  std::vector<ShardBy> shard_by{ShardBy::key};  ///< Each process picks one of these.
  bool selects_namespaces = false;
};

/// Leaves out some topics and faults at random, since one fault can hide what another would show.
[[nodiscard]] Plan random_plan(std::uint32_t seed);

struct Outcome {
  std::optional<std::string> violation;  ///< The first rule that was broken, which ends the run.
  std::string trace;
  PerFault fired;
  std::size_t writes = 0;
};

[[nodiscard]] Outcome simulate(const Plan& plan);

}  // namespace keelson::simulation
