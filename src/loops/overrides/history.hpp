#pragma once
#include <keelson/object.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::loops::overrides {

inline constexpr const char* parent_label = "kubernetes-fleet.io/parent-resource-override";
inline constexpr const char* index_label = "kubernetes-fleet.io/override-index";
inline constexpr const char* latest_label = "kubernetes-fleet.io/is-latest-snapshot";

struct SnapshotSpec {
  std::string override_hash;
};
BOOST_DESCRIBE_STRUCT(SnapshotSpec, (), (override_hash))

/// What a decision needs of a snapshot of either kind.
struct Snapshot {
  ObjectMeta metadata;
  SnapshotSpec spec;
};
BOOST_DESCRIBE_STRUCT(Snapshot, (), (metadata, spec))

/// The writes that bring a history up to date, in the order they must be made: readers bear a
/// moment with no latest snapshot, but would apply two.
struct Plan {
  std::vector<ObjectMeta> trim;
  std::vector<ObjectMeta> demote;
  std::optional<ObjectMeta> promote;
  std::optional<std::int64_t> create;  ///< The new snapshot's index.

  [[nodiscard]] bool empty() const { return trim.empty() && demote.empty() && !promote && !create; }
};

/// `history` is every snapshot labelled as the override's, in any order.
///
/// Errors, all permanent: an index that is no number, or has no successor.
[[nodiscard]] Result<Plan> decide(std::vector<Snapshot> history, std::string_view hash,
                                  std::size_t limit);

/// Decimal digits that fit 63 bits.
[[nodiscard]] std::optional<std::int64_t> parse_index(std::string_view text);
[[nodiscard]] std::string snapshot_name(std::string_view parent, std::int64_t index);
/// The reverse: empty if `name` is not of that form.
[[nodiscard]] std::string_view parent_in_name(std::string_view name);

/// The snapshots of an override of this kind, at the same version.
[[nodiscard]] Kind snapshot_kind(Kind override_kind);
[[nodiscard]] Object make_snapshot(const ObjectRef& parent, const Json& spec, std::string_view hash,
                                   std::int64_t index);

}  // namespace keelson::loops::overrides
