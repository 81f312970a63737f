#pragma once
#include <keelson/time.hpp>
#include "loops/workload_identity/verdicts.hpp"

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace keelson::loops::syncer {

using workload_identity::Claim;
using Emails = std::set<std::string>;

struct Timing {
  bool delay_removal = false;
  /// With `delay_removal`, how long an account stays in the set after its last Pod has gone.
  Duration removal_delay = std::chrono::minutes{10};
  Duration min_interval = std::chrono::seconds{10};  ///< Between calls for one node.
  Duration resend = std::chrono::minutes{30};        ///< For an unchanged set that is not empty.
};

/// What to do for a node now.
struct Step {
  std::optional<Emails> send;
  std::optional<Duration> look_again;
  bool operator==(const Step&) const = default;
};

/// What one node's Pods have used, and what the service has been told.
class NodeRecord {
 public:
  /// For a node that the service has been told nothing of.
  NodeRecord() = default;
  /// For one that an earlier process may have left accounts on. If its Pods use none, it is sent
  /// the empty set, but not before `clear_at`.
  explicit NodeRecord(TimePoint clear_at) : accepted_(std::nullopt), clear_at_(clear_at) {}

  /// `in_use` is the verdict on the accounts of the node's Pods. `permitted` says whether a claim
  /// that they made earlier still holds.
  [[nodiscard]] Step plan(const workload_identity::Assessment& in_use,
                          const std::function<bool(const Claim&)>& permitted, const Timing& timing,
                          TimePoint now);

  /// A call has ended. `accepted` is empty if it failed, and so may or may not have taken effect.
  void called(std::optional<Emails> accepted, TimePoint now);

  /// Whether the node's set still counts on this account, which may no longer have a Pod there.
  [[nodiscard]] bool counts_on(const Key& account) const;
  /// Whether it knows no more than a new record would.
  [[nodiscard]] bool blank() const { return uses_.empty() && !last_call_ && accepted_; }

 private:
  std::map<Claim, std::optional<TimePoint>> uses_;  // With when each ends, once its Pods have gone.
  std::optional<Emails> accepted_ = Emails{};       // Empty: not known.
  TimePoint clear_at_;
  std::optional<TimePoint> last_call_;
};

}  // namespace keelson::loops::syncer
