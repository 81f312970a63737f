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
  /// A verdict in this condition's own words.
  [[nodiscard]] StatusVerdict as(ObjectStatus verdict) const;
};

/// Errors: `malformed` if the status, the list or any entry has the wrong type.
[[nodiscard]] Result<std::vector<ConditionView>> read_conditions(const Json& object);

/// The integer at a pointer, even if it is written as a string.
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

}  // namespace keelson::judging
