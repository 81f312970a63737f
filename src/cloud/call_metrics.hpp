#pragma once
#include <keelson/metrics.hpp>
#include <keelson/time.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace keelson::cloud {

/// gcp-controller-manager's names break Prometheus's conventions, so they are kept for the loops
/// that stand in for it.
enum class MetricNames : std::uint8_t { conventional, original };

/// A counter and a histogram of seconds, both labelled `kind` and `status`. It is a cheap shared
/// handle that any thread may use.
class CallMetrics {
 public:
  [[nodiscard]] static CallMetrics of_approvals(Metrics metrics, MetricNames names);
  [[nodiscard]] static CallMetrics of_signings(Metrics metrics, MetricNames names);
  [[nodiscard]] static CallMetrics of_calls(Metrics metrics,
                                            MetricNames names = MetricNames::original);

  /// Counts work that began at `started` on the steady clock. The labels must be literals.
  void record(std::string_view kind, std::string_view status, TimePoint started) const;

  /// Counts a call as "ok", "not_found" or "error".
  template <class T>
  void record_call(std::string_view kind, const Result<T>& outcome, TimePoint started) const {
    const std::string_view failed = outcome.is(Errc::not_found) ? "not_found" : "error";
    record(kind, outcome ? "ok" : failed, started);
  }

 private:
  struct State;
  CallMetrics(Metrics metrics, std::string counter, std::string histogram, std::string subject);
  std::shared_ptr<State> state_;
};

}  // namespace keelson::cloud
