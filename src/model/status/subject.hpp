#pragma once
#include <keelson/status.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What the status rules share.
namespace keelson::judging {

/// An entry of `status.conditions`, viewed inside its object.
struct ConditionView {
  std::string_view type;
  std::string_view status;
  std::string_view reason;
  std::string_view message;
  std::optional<std::int64_t> observed_generation;

  [[nodiscard]] bool is(std::string_view wanted_type, std::string_view wanted_status) const {
    return type == wanted_type && status == wanted_status;
  }
  [[nodiscard]] bool is_older_than(std::int64_t generation) const {
    const std::int64_t observed = observed_generation.value_or(0);
    return observed > 0 && observed < generation;
  }
  /// "Ready=False (Reason: message)".
  [[nodiscard]] std::string text() const;
  /// A verdict in this condition's own words.
  [[nodiscard]] StatusVerdict as(ObjectStatus verdict) const;
};

/// The `conditions` of a status, or of an entry within one, read for their plain meaning: a boolean
/// is True or False, a map is keyed by type, and what has no meaning is left out.
[[nodiscard]] std::vector<ConditionView> conditions_in(const Json& holder);
/// Those of an object's status.
[[nodiscard]] std::vector<ConditionView> conditions_of(const Json& object);

/// "Reason: message", or whichever of the two there is.
[[nodiscard]] std::string describe_cause(std::string_view reason, std::string_view message);

/// The integer at a pointer, even if it is written as "3" or 3.0.
[[nodiscard]] std::optional<std::int64_t> lenient_integer_at(const Json& root,
                                                             std::string_view pointer);
/// The array at a pointer; empty if there is none.
[[nodiscard]] std::span<const Json> items_at(const Json& root, std::string_view pointer);

/// An object under judgement. A field of the wrong type reads as its default.
struct Subject {
  std::string kind;  ///< As `Kind::text` spells it.
  const Json* object = nullptr;
  std::vector<ConditionView> conditions;
  WallTime now;
  bool lenient = true;  ///< "3" is a count and "true" is a flag, though not to kstatus.

  [[nodiscard]] const Json* find(std::string_view pointer) const;
  [[nodiscard]] std::int64_t count(std::string_view pointer, std::int64_t fallback = 0) const;
  [[nodiscard]] std::string_view text(std::string_view pointer) const;
  [[nodiscard]] bool flag(std::string_view pointer) const;
  /// The first such condition, or null.
  [[nodiscard]] const ConditionView* condition(std::string_view type,
                                               std::string_view status) const;
  [[nodiscard]] std::int64_t wanted_replicas() const { return count("/spec/replicas", 1); }
};

[[nodiscard]] StatusVerdict current(std::string message);
[[nodiscard]] StatusVerdict in_progress(std::string reason, std::string message);
[[nodiscard]] StatusVerdict failed(std::string reason, std::string message);
[[nodiscard]] StatusVerdict unknown(std::string message);
[[nodiscard]] inline StatusVerdict not_read_yet() { return unknown("Not read yet"); }

/// Adds a clause to the verdict's message, unless the clause is empty.
void add_remark(StatusVerdict& verdict, std::string_view remark);
/// The same for what a Pod or an Event says. The first such becomes the verdict's `cause`.
void add_cause(StatusVerdict& verdict, std::string_view source, std::string_view cause);

}  // namespace keelson::judging
