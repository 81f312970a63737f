#pragma once
#include <keelson/controller.hpp>

#include <condition_variable>
#include <mutex>

#include "bench/ledger.hpp"
#include "bench/options.hpp"

namespace keelson::bench {

/// The controller under test, and its account of each phase.
class PodLoop {
 public:
  explicit PodLoop(const Options& options);

  [[nodiscard]] Task<Result<Next>> reconcile(Ref<Entry> entry, Context context);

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
  /// Blocks until every Pod has settled. Errors: `failed` once `stall` passes with no progress.
  [[nodiscard]] Result<Tally> finish(Duration stall);

 private:
  enum class Work : std::uint8_t { none_left, written };
  void record(std::size_t pod, std::uint64_t revision, Work work);

  bool writes_;
  bool reads_spec_;
  std::mutex mutex_;
  std::condition_variable settled_;
  Ledger ledger_;
  Tally tally_;
};

}  // namespace keelson::bench
