#include "actors/controller/loop_metrics.hpp"

#include <algorithm>

namespace keelson::detail {

LoopMetrics::LoopMetrics(const Metrics& metrics, const std::string& controller) {
  const MetricLabels loop{{"controller", controller}};
  const auto result = [&](const char* name) {
    return metrics.counter("controller_runtime_reconcile_total", "Reconciles, by how they ended.",
                           {{"controller", controller}, {"result", name}});
  };
  success_ = result("success");
  error_ = result("error");
  requeue_ = result("requeue");
  requeue_after_ = result("requeue_after");
  errors_ =
      metrics.counter("controller_runtime_reconcile_errors_total", "Reconciles that failed.", loop);
  terminal_errors_ =
      metrics.counter("controller_runtime_terminal_reconcile_errors_total",
                      "Reconciles that failed in a way that no retry can mend.", loop);
  panics_ =
      metrics.counter("controller_runtime_reconcile_panics_total", "Reconciles that threw.", loop);
  timeouts_ = metrics.counter("controller_runtime_reconcile_timeouts_total",
                              "Reconciles that passed their deadline.", loop);
  reconcile_time_ = metrics.histogram(
      "controller_runtime_reconcile_time_seconds", "How long reconciles take.",
      {0.005, 0.01, 0.025, 0.05, 0.1,  0.15, 0.2,  0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6,
       0.7,   0.8,  0.9,   1,    1.25, 1.5,  1.75, 2,    2.5, 3,    3.5, 4,    4.5, 5,
       6,     7,    8,     9,    10,   15,   20,   25,   30,  40,   50,  60},
      loop);
  limit_ =
      metrics.gauge("controller_runtime_max_concurrent_reconciles", "The concurrency limit.", loop);
  active_ = metrics.gauge("controller_runtime_active_workers", "Reconciles running now.", loop);

  const MetricLabels queue{{"controller", controller}, {"name", controller}};
  const std::vector<double> powers_of_ten{1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3,
                                          0.01, 0.1,  1,    10,   100,  1000};
  const auto depth = [&](const char* priority) {
    return metrics.gauge(
        "workqueue_depth", "Keys ready to run.",
        {{"controller", controller}, {"name", controller}, {"priority", priority}});
  };
  fresh_depth_ = depth("0");
  backlog_depth_ = depth("-100");
  adds_ = metrics.counter("workqueue_adds_total", "Keys made ready to run.", queue);
  retries_ = metrics.counter("workqueue_retries_total", "Keys put back with a delay.", queue);
  queue_time_ = metrics.histogram("workqueue_queue_duration_seconds", "How long ready keys wait.",
                                  powers_of_ten, queue);
  work_time_ = metrics.histogram("workqueue_work_duration_seconds", "How long keys run.",
                                 powers_of_ten, queue);
  unfinished_ = metrics.gauge("workqueue_unfinished_work_seconds",
                              "The running reconciles' ages, summed.", queue);
  longest_ = metrics.gauge("workqueue_longest_running_processor_seconds",
                           "The oldest running reconcile's age.", queue);
}

void LoopMetrics::started(Duration waited) const { queue_time_.observe(in_seconds(waited)); }

void LoopMetrics::finished(const Result<Next>& outcome, Duration took) const {
  reconcile_time_.observe(in_seconds(took));
  work_time_.observe(in_seconds(took));
  if (!outcome) {
    error_.add();
    errors_.add();
    (outcome.error().terminal ? terminal_errors_ : retries_).add();
  } else if (*outcome == Next::idle()) {
    success_.add();
  } else {
    (outcome->backs_off() ? requeue_ : requeue_after_).add();
    retries_.add();
  }
}

void LoopMetrics::measure(const WorkQueue& queue, std::size_t concurrency, TimePoint now) const {
  Duration total{};
  Duration longest{};
  for (const WorkQueue::Item* item : queue.running()) {
    total += now - item->since;
    longest = std::max(longest, now - item->since);
  }
  limit_.set(static_cast<double>(concurrency));
  active_.set(static_cast<double>(queue.running().size()));
  fresh_depth_.set(static_cast<double>(queue.ready(Priority::fresh)));
  backlog_depth_.set(static_cast<double>(queue.ready(Priority::backlog)));
  unfinished_.set(in_seconds(total));
  longest_.set(in_seconds(longest));
}

}  // namespace keelson::detail
