#pragma once
#include <keelson/codec.hpp>

#include <cstdint>

namespace keelson::bench {

enum class Scenario : std::uint8_t { sync, events, patch };
BOOST_DESCRIBE_ENUM(Scenario, sync, events, patch)

struct Options {
  Scenario scenario = Scenario::sync;
  std::size_t count = 10'000;
  std::size_t workloads = 200;
  std::size_t events = 0;  ///< In each phase.
  double rate = 0;         ///< Of the paced phase. 0: half the top rate.
  std::size_t concurrency = 16;
  std::size_t threads = 1;
  double server_latency_ms = 0;
  bool read_spec = false;
  bool paged = false;
};
BOOST_DESCRIBE_STRUCT(Options, (),
                      (scenario, count, workloads, events, rate, concurrency, threads,
                       server_latency_ms, read_spec, paged))

}  // namespace keelson::bench
