#pragma once
#include <vector>

#include "bench/scenarios/report.hpp"

/// \file
/// All that the suite measured, run by run. The table and the chart are made from this alone.

namespace keelson::bench {

/// The first three are beside kube-controller-manager, and the rest run scenarios.
enum class Part : std::uint8_t { pods, idle, csr, events, patch, relist, scale, distinct, actors };
BOOST_DESCRIBE_ENUM(Part, pods, idle, csr, events, patch, relist, scale, distinct, actors)

/// One program caching the real server's Pods. CPU is for each Pod listed, or each change.
struct PodRun {
  std::size_t pods = 0;
  std::uint64_t empty_rss_bytes = 0;  ///< The same command on a cluster with no Pods.
  std::uint64_t synced_rss_bytes = 0;
  double list_cpu_us = 0;
  double burst_cpu_us = 0;
  double unpaused_cpu_us = 0;
  double server_list_cpu_us = 0;
};
BOOST_DESCRIBE_STRUCT(PodRun, (),
                      (pods, empty_rss_bytes, synced_rss_bytes, list_cpu_us, burst_cpu_us,
                       unpaused_cpu_us, server_list_cpu_us))

/// What it takes the API server to send one change. Both programs ask for protobuf.
struct Sending {
  Encoding encoding = Encoding::protobuf;
  double cpu_us = 0;
  double bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Sending, (), (encoding, cpu_us, bytes))

struct IdleRun {
  std::size_t pods = 0;
  double seconds = 0;
  std::uint64_t empty_rss_bytes = 0;
  std::uint64_t rss_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(IdleRun, (), (pods, seconds, empty_rss_bytes, rss_bytes))

struct CsrRun {
  std::uint64_t idle_rss_bytes = 0;
  Measurement backlog;
};
BOOST_DESCRIBE_STRUCT(CsrRun, (), (idle_rss_bytes, backlog))

/// One program's runs. Each has its counterpart at the same place in the other's.
struct Side {
  std::vector<PodRun> pods;
  std::vector<IdleRun> idle;
  std::vector<CsrRun> csr;
};
BOOST_DESCRIBE_STRUCT(Side, (), (pods, idle, csr))

/// A scenario with the options that one row of the table needs.
/// `events`, `spec` and `actors` run a thread for each CPU. All the others run one, as shipped.
enum class Variant : std::uint8_t {
  events,
  events_one_thread,
  spec,
  spec_one_thread,
  patch,
  relist_tenth,
  relist_all,
  small,
  large,
  similar,
  distinct,
  actors,
  actors_one_thread,
  apply,
  json,
};
BOOST_DESCRIBE_ENUM(Variant, events, events_one_thread, spec, spec_one_thread, patch, relist_tenth,
                    relist_all, small, large, similar, distinct, actors, actors_one_thread, apply,
                    json)

struct ScenarioRun {
  Part part = Part::events;
  Variant variant = Variant::events;
  Report report;
};
BOOST_DESCRIBE_STRUCT(ScenarioRun, (), (part, variant, report))

/// When and how a part was measured. Parts can be run again one by one, so these may differ.
struct Occasion {
  Part part = Part::pods;
  WallTime time;
  std::size_t shrink = 1;
  bool distinct = false;
  std::string pods_from;
};
BOOST_DESCRIBE_STRUCT(Occasion, (), (part, time, shrink, distinct, pods_from))

struct Results {
  std::string machine;
  std::string peer_version;
  std::vector<Occasion> occasions;
  Side keelson;
  Side peer;
  std::vector<ScenarioRun> scenarios;
  std::vector<Sending> sendings;
};
BOOST_DESCRIBE_STRUCT(Results, (),
                      (machine, peer_version, occasions, keelson, peer, scenarios, sendings))

}  // namespace keelson::bench
