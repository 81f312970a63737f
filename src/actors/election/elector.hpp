#pragma once
#include <keelson/client.hpp>
#include "actors/election/election_state.hpp"

#include <atomic>
#include <memory>

namespace keelson::detail {

/// Takes the leader's Lease and keeps it: the I/O around lease_rules.hpp.
class Elector {
 public:
  struct Setup {
    ElectionOptions election;  ///< With its names filled in.
    std::shared_ptr<ElectionState> election_state;
    std::function<Fitness()> fitness;
    /// Has the manager stop, so that a fitter replica can lead.
    std::function<void(Error)> make_way;
  };

  Elector(Client client, Setup setup);

  /// Returns after `resign`, or with `not_leader` once the Lease is lost. If it is cancelled, the
  /// Lease is left to expire.
  [[nodiscard]] Task<Result<void>> run();
  /// Tries for the Lease no more, but keeps it if it is held.
  void withdraw() { withdrawn_ = true; }
  /// Releases the Lease if it is held. Call it only once all work has ended.
  void resign();

 private:
  /// Wins the Lease, keeps it, and releases it if all went well.
  Task<Result<void>> serve_once();
  Task<Result<void>> campaign();
  /// Tells a leader that is impaired that this replica is not.
  Task<Result<void>> offer_to_lead();
  /// Whether to release the Lease to a fitter replica, and stand by again.
  [[nodiscard]] bool steps_down();
  Task<Result<void>> take_over();
  /// Renews until it resigns, or if it does not lead yet, until it does.
  Task<Result<void>> hold();
  Task<Result<void>> renew();
  Task<Result<void>> lead();
  Task<Result<void>> release();
  /// Fetches the Lease. One that is missing is no error.
  Task<Result<void>> read();
  /// Writes `record` over the Lease as it was last read, or creates it.
  Task<Result<void>> write(LeaseSpec record, Json metadata = {});
  Task<Result<void>> claim();
  Result<void> accept(Object lease);
  void complain(const Error& error);
  /// Says why this replica can do no work, or with "" that it can.
  void explain(const std::string& problem);
  [[nodiscard]] TimePoint free_from(Fitness fitness) const;
  [[nodiscard]] bool leads() const { return election_state_->leader.until() != TimePoint::min(); }
  [[nodiscard]] Error lost(const std::string& why) const;

  ElectionOptions options_;
  Client shared_client_;
  Client client_;
  std::shared_ptr<Clock> clock_;
  Logger log_;
  Gauge leading_;
  Counter slow_path_;
  Gauge disagreeing_;
  std::shared_ptr<ElectionState> election_state_;
  LeaseHold
      hold_;  ///< Of the Lease, which is held before it leads if the number of shards changes.
  std::function<Fitness()> fitness_;
  std::function<void(Error)> make_way_;
  Gate nudge_;
  std::atomic<bool> resigning_ = false;
  std::atomic<bool> withdrawn_ = false;
  std::optional<Object> lease_;
  LeaseView view_;
  bool holder_impaired_ = false;
  std::string successor_;
  std::optional<Sharding> declared_ = Sharding{};  ///< As the Lease last had it.
  Duration longest_lease_;                         ///< Of ours and those that holders have written.
  /// Until then, it declares only that the number of shards is changing.
  TimePoint changing_until_ = TimePoint::min();
  std::string last_complaint_;
};

}  // namespace keelson::detail
