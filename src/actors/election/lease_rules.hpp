#pragma once
#include <keelson/election.hpp>
#include <keelson/kinds/coordination.hpp>
#include "actors/election/shard_names.hpp"

#include <cstdint>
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
  /// The same for a candidate that gives all others time to come first.
  [[nodiscard]] TimePoint unwanted_from(const ElectionOptions& options) const;

 private:
  LeaseSpec record_;
  std::optional<TimePoint> since_;
};

/// The record that takes or renews the Lease. `current` is empty if there is no Lease yet.
[[nodiscard]] LeaseSpec claimed(const std::optional<LeaseSpec>& current,
                                const ElectionOptions& options, WallTime now);
/// The record that lets the next candidate in at once.
[[nodiscard]] LeaseSpec released(const LeaseSpec& current, WallTime now);

/// What the leader's Lease names. Empty while it is changing.
[[nodiscard]] std::optional<Sharding> declared_shards(const ObjectMeta& leader);
/// The same, but 1 if the Lease has since gone to a process that knows nothing of shards.
[[nodiscard]] std::optional<Sharding> shards_in_force(const Lease& leader);
/// Whether a new leader must let a lease duration pass before it declares its own number, so that
/// the shards of the former one have lapsed. With one shard there was only the leader's Lease.
[[nodiscard]] bool must_outwait(std::optional<Sharding> declared, Sharding own);
/// The merge patch with which a leader declares its number, or that the number is changing.
[[nodiscard]] Json shard_declaration(const ElectionOptions& options, bool changing);
/// For people: why this Lease lets a replica with these options do no work. Empty if it does.
[[nodiscard]] std::string shard_disagreement(const Lease& leader, const ElectionOptions& options);

/// How much of its work a replica could do with its caches as they are.
enum class Fitness : std::uint8_t {
  sound,
  starting,  ///< Some are still being filled.
  impaired,  ///< Some are refused, but not every loop needs those.
  unable,
};

/// Whether the Lease's holder has said that it is impaired.
[[nodiscard]] bool holder_is_impaired(const Lease& lease);
/// The sound replica that has offered to take over from such a leader. Empty if none has.
[[nodiscard]] std::string_view successor_of(const Lease& leader);
/// The annotations with which a leader says whether it is fit, as in a merge patch. An offer stands
/// only for one that is not, and only while it keeps the Lease.
[[nodiscard]] JsonObject fitness_annotations(const ElectionOptions& options, Fitness fitness,
                                             bool renewal);

}  // namespace keelson::detail
