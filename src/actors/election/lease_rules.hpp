#pragma once
#include <keelson/election.hpp>
#include <keelson/kinds/coordination.hpp>

#include <optional>

namespace keelson::detail {

/// Errors: `bad_input`.
[[nodiscard]] Result<void> check_election(const ElectionOptions& options);

/// What a candidate has seen of a Lease. The times in a Lease are another machine's, so they are
/// never compared with a clock: what counts is how long we have watched the record stand still.
class LeaseView {
 public:
  void observe(const LeaseSpec& record, TimePoint now);
  [[nodiscard]] const LeaseSpec& record() const { return record_; }
  /// From when `identity` may write itself in as the holder. The duration is the record's own.
  [[nodiscard]] TimePoint free_from(const ElectionOptions& options) const;

 private:
  LeaseSpec record_;
  std::optional<TimePoint> since_;
};

/// The record that takes or renews the Lease. `current` is empty if there is no Lease yet.
[[nodiscard]] LeaseSpec claimed(const std::optional<LeaseSpec>& current,
                                const ElectionOptions& options, WallTime now);
/// The record that lets the next candidate in at once.
[[nodiscard]] LeaseSpec released(const LeaseSpec& current, WallTime now);

}  // namespace keelson::detail
