#pragma once
#include <thread>

#include "bench/scenarios/pod_loop.hpp"
#include "bench/scenarios/report.hpp"
#include "bench/server/server_process.hpp"

namespace keelson::bench {

/// Runs the manager as a program's `main` would, which gives it the process's signals too.
void run_as_shipped(const std::stop_token& over, const Manager& manager, std::size_t threads);

/// A manager with the shipped defaults in this process, the load server in another, and the phases
/// that scenarios are made of. `sync` comes first. A phase throws if a Pod's final state is missed.
class Trial {
 public:
  explicit Trial(const Options& options);

  [[nodiscard]] Measurement sync();
  /// Of the stream that `at_top_rate` would cause next.
  [[nodiscard]] Floor floor(std::uint64_t events) const;
  [[nodiscard]] Measurement at_top_rate(std::uint64_t events);
  [[nodiscard]] Measurement paced(double per_second);
  /// Changes that many Pods unseen, and ends the watch with 410. An operation is a listed Pod.
  [[nodiscard]] Measurement relist(std::uint64_t changed);

  /// The actors scenario has a second loop, which these give a trickle of changes: with the first
  /// loop idle, and with it flooded throughout.
  [[nodiscard]] Measurement quiet_alone();
  [[nodiscard]] Measurement quiet_in_flood(double top_rate);

  /// Shows on a sample that the memory figures are for whole objects.
  void check_cache() const;

 private:
  /// One set of Pods and its loop.
  struct Track {
    Lane lane;
    PodLoop loop;
    std::uint64_t next_event = 1;
  };
  /// A phase that has begun.
  struct Underway {
    Track* track = nullptr;
    Schedule schedule;
    Duration cpu{};
    Duration server_cpu{};
  };

  [[nodiscard]] Underway begin(Track& track, Verb verb, std::uint64_t events, double per_second);
  [[nodiscard]] Measurement finish(const Underway& phase, std::string_view doing,
                                   std::uint64_t operations = 0);
  [[nodiscard]] Measurement trickle(std::string_view doing);

  Options options_;
  ServerProcess server_;
  Track busy_;
  Track quiet_{Lane::quiet, {quiet_pods, Work::read_metadata}};
  Manager manager_;
  Store<Object> pods_;
  std::jthread running_;
};

}  // namespace keelson::bench
