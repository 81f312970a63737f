#pragma once
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>

#include <condition_variable>
#include <mutex>

#include "bench/scenarios/latency_recorder.hpp"

namespace keelson::bench {

/// What each reconcile does.
enum class Work : std::uint8_t {
  read_metadata,
  read_spec,  ///< Decodes the whole Pod.
  patch,      ///< That, and patches a label to say which revision it saw.
  apply,      ///< Decodes it, and applies a ConfigMap that it owns, whose echo it then finds idle.
};

/// The controller under test, and its account of each phase.
class PodLoop {
 public:
  PodLoop(std::size_t pods, Work work) : work_(work), recorder_(pods) {}

  /// The manager must have stopped before this is destroyed.
  void install(Manager& manager, std::string name, Watch watch, std::size_t concurrency);

  struct Tally {
    TimePoint finished;
    Duration cpu_at_finish{};
    std::uint64_t reconciles = 0;
    std::uint64_t writes = 0;
    std::uint64_t events = 0;
    Latency latency;
  };

  void expect_list(TimePoint start);
  void expect(const Schedule& schedule);
  /// Blocks until every Pod has settled. Throws once `stall` passes with no progress.
  [[nodiscard]] Tally finish(std::string_view doing, Duration stall);

 private:
  [[nodiscard]] bool needs_answer(const Change& change);
  [[nodiscard]] Task<Result<Next>> reconcile(Ref<Entry> entry, Context context);
  [[nodiscard]] Task<Result<Next>> apply_report(Ref<Pod> pod, Context context);
  template <class Edit>
  void book(Edit edit);

  Work work_;
  std::mutex mutex_;
  std::condition_variable completed_;
  LatencyRecorder recorder_;
  Tally tally_;
};

}  // namespace keelson::bench
