#pragma once
#include <keelson/manager.hpp>
#include <keelson/testkit/process.hpp>

#include "bench/scenarios/options.hpp"
#include "bench/server/protocol.hpp"

namespace keelson::bench {

/// The argument with which keelson-bench starts itself as a replica.
inline constexpr std::string_view replica_argument = "--replica";
inline constexpr std::size_t bench_shards = 12;

/// With the shipped defaults, and its shards by namespace.
[[nodiscard]] Manager sharded_manager(const ClusterConfig& cluster, const Options& options,
                                      const std::string& election);

struct ReplicaProgress {
  std::uint64_t rss_bytes_at_start = 0;
  std::size_t shards = 0;  ///< That it works on.
  std::size_t pods = 0;
  std::size_t backlog = 0;
};
BOOST_DESCRIBE_STRUCT(ReplicaProgress, (), (rss_bytes_at_start, shards, pods, backlog))

/// Such a manager in a process of its own, with a loop that reconciles each Pod and does nothing.
class ReplicaProcess {
 public:
  ReplicaProcess(const ClusterConfig& cluster, const Options& options, const std::string& election);

  /// Throws if it has ended.
  [[nodiscard]] ReplicaProgress progress() const;
  [[nodiscard]] int pid() const { return process_.pid(); }

 private:
  testkit::Process process_;
};

/// That process. It runs until it is killed.
[[nodiscard]] int run_replica();

}  // namespace keelson::bench
