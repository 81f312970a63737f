#pragma once
#include "bench/common/pods.hpp"

namespace keelson::bench {

enum class Scenario : std::uint8_t { sync, events, patch, relist, csr, actors, apply, shards };
BOOST_DESCRIBE_ENUM(Scenario, sync, events, patch, relist, csr, actors, apply, shards)

struct Options {
  Scenario scenario = Scenario::sync;
  std::size_t count = 0;
  std::size_t workloads = 200;
  bool distinct = false;
  std::size_t events = 0;       ///< At the top rate.
  double rate = 0;              ///< Of the paced phase. 0: half the top rate.
  double seconds = 3;           ///< Of the paced phase. 0: there is none.
  double changed = 0.1;         ///< The share of Pods that a relist finds changed.
  std::size_t concurrency = 0;  ///< For csr, 0 leaves the program its default.
  std::size_t threads = 0;      ///< Likewise.
  double server_latency_ms = 0;
  bool read_spec = false;
  bool paged = false;
  std::string kubeconfig;  ///< Empty: a simulated server.
  std::string context;
  bool deployed = false;  ///< The loops already run in that cluster.
  std::string pods_from;
  bool no_protobuf = false;
  std::size_t namespaces = 0;  ///< 0: those that the Pods come with.

  [[nodiscard]] Population population() const {
    return {count, workloads, distinct, pods_from, namespaces};
  }
  /// The rate of the paced phase, given what the top rate was.
  [[nodiscard]] double pace(double top_rate) const { return rate > 0 ? rate : top_rate / 2; }
  /// How many events such a phase has.
  [[nodiscard]] std::uint64_t paced_events(double per_second) const {
    return std::max<std::uint64_t>(1, static_cast<std::uint64_t>(per_second * seconds));
  }
};
BOOST_DESCRIBE_STRUCT(Options, (),
                      (scenario, count, workloads, distinct, events, rate, seconds, changed,
                       concurrency, threads, server_latency_ms, read_spec, paged, kubeconfig,
                       context, deployed, pods_from, no_protobuf, namespaces))

}  // namespace keelson::bench
