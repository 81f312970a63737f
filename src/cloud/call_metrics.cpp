#include "cloud/call_metrics.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace keelson::cloud {

struct CallMetrics::State {
  struct Series {
    Counter count;
    Histogram seconds;
  };

  Metrics metrics;
  std::string counter;
  std::string histogram;
  std::string subject;
  std::mutex mutex;
  std::map<std::pair<std::string_view, std::string_view>, Series> series;
};

CallMetrics::CallMetrics(Metrics metrics, std::string counter, std::string histogram,
                         std::string subject)
    : state_(std::make_shared<State>()) {
  state_->metrics = std::move(metrics);
  state_->counter = std::move(counter);
  state_->histogram = std::move(histogram);
  state_->subject = std::move(subject);
}

CallMetrics CallMetrics::of_approvals(Metrics metrics, MetricNames names) {
  const bool original = names == MetricNames::original;
  return {std::move(metrics), original ? "csr_approval_count" : "keelson_csr_approvals_total",
          original ? "csr_approval_latencies" : "keelson_csr_approval_seconds",
          "decisions on node certificate requests"};
}

CallMetrics CallMetrics::of_signings(Metrics metrics, MetricNames names) {
  const bool original = names == MetricNames::original;
  return {std::move(metrics), original ? "csr_signing_count" : "keelson_csr_signings_total",
          original ? "csr_signing_latencies" : "keelson_csr_signing_seconds",
          "attempts to sign a certificate request"};
}

CallMetrics CallMetrics::of_calls(Metrics metrics, MetricNames names) {
  const bool original = names == MetricNames::original;
  return {std::move(metrics), original ? "outbound_rpc_count" : "keelson_outbound_calls_total",
          original ? "outbound_rpc_latency" : "keelson_outbound_call_seconds",
          "calls to Kubernetes and Google Cloud"};
}

void CallMetrics::record(std::string_view kind, std::string_view status, TimePoint started) const {
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
  const std::scoped_lock lock{state_->mutex};
  const auto [place, fresh] = state_->series.try_emplace({kind, status});
  State::Series& series = place->second;
  if (fresh) {
    const MetricLabels labels{{"kind", std::string{kind}}, {"status", std::string{status}}};
    series.count = state_->metrics.counter(state_->counter, "Number of " + state_->subject, labels);
    series.seconds = state_->metrics.histogram(
        state_->histogram, "Seconds taken by " + state_->subject,
        {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10}, labels);
  }
  series.count.add();
  series.seconds.observe(taken.count());
}

}  // namespace keelson::cloud
