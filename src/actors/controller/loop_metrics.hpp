#pragma once
#include <keelson/metrics.hpp>
#include "actors/controller/work_queue.hpp"

namespace keelson::detail {

/// One controller's series, under the names that controller-runtime's dashboards expect.
class LoopMetrics {
 public:
  LoopMetrics(const Metrics& metrics, const std::string& controller);

  void added(std::size_t keys) const { adds_.add(static_cast<double>(keys)); }
  void started(Duration waited) const;
  void finished(const Result<Next>& outcome, Duration took) const;
  void threw() const { panics_.add(); }
  void timed_out() const { timeouts_.add(); }
  /// Sets the gauges, which are only worth working out for a scrape.
  void measure(const WorkQueue& queue, std::size_t concurrency, TimePoint now) const;

 private:
  Counter success_, error_, requeue_, requeue_after_;
  Counter errors_, terminal_errors_, panics_, timeouts_, adds_, retries_;
  Histogram reconcile_time_, queue_time_, work_time_;
  Gauge limit_, active_, fresh_depth_, backlog_depth_, unfinished_, longest_;
};

[[nodiscard]] inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

}  // namespace keelson::detail
