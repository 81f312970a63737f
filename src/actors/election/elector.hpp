#pragma once
#include <keelson/client.hpp>
#include <keelson/sync.hpp>
#include "actors/election/lease_rules.hpp"

#include <atomic>
#include <memory>

namespace keelson::detail {

/// Until when this process is sure that it holds the Lease. Any thread may ask.
class Tenure {
 public:
  explicit Tenure(std::shared_ptr<Clock> clock) : clock_(std::move(clock)) {}
  void extend_to(TimePoint until) { until_ = until; }
  void end() { until_ = TimePoint::min(); }
  [[nodiscard]] TimePoint until() const { return until_; }
  [[nodiscard]] bool holds() const { return clock_->now() < until_.load(); }
  /// Errors: `not_leader`.
  [[nodiscard]] Result<void> admit() const;

 private:
  std::shared_ptr<Clock> clock_;
  std::atomic<TimePoint> until_ = TimePoint::min();
};

/// Takes a Lease and keeps it: the I/O around lease_rules.hpp.
class Elector {
 public:
  /// `options` has its names filled in. The elector opens `elected` when it first leads.
  Elector(const Client& client, ElectionOptions options, std::shared_ptr<Tenure> tenure,
          Gate elected);

  /// Returns after `resign`, or with `not_leader` once the Lease is lost. If it is cancelled, the
  /// Lease is left to expire.
  [[nodiscard]] Task<Result<void>> run();
  /// Releases the Lease if it is held. Call it only once all work has ended.
  void resign();

 private:
  Task<Result<void>> campaign();
  Task<Result<void>> campaign_with_watch();
  Task<Result<void>> hold();
  Task<Result<void>> release();
  /// Fetches the Lease. One that is missing is no error.
  Task<Result<void>> read();
  /// Writes `record` over the Lease as it was last read, or creates it.
  Task<Result<void>> write(LeaseSpec record);
  Task<Result<void>> claim();
  Task<Result<void>> pause_until(TimePoint when);
  Result<void> accept(Object lease);
  void complain(const Error& error);

  ElectionOptions options_;
  Client client_;
  std::shared_ptr<Clock> clock_;
  Logger log_;
  Gauge leading_;
  Counter slow_path_;
  std::shared_ptr<Tenure> tenure_;
  Gate elected_;
  Gate nudge_;
  std::atomic<bool> resigning_ = false;
  std::optional<Object> lease_;
  LeaseView view_;
  std::string last_complaint_;
};

}  // namespace keelson::detail
