#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {

/// Any other text in an object reads as `Unknown`.
// NOLINTNEXTLINE(readability-identifier-naming): the enumerators are the wire names.
enum class ConditionStatus : std::uint8_t { Unknown, True, False };

template <>
struct Codec<ConditionStatus> {
  static Json encode(ConditionStatus status);
  static Result<void> decode(const Json& json, ConditionStatus& out);
};

/// One entry of an object's `status.conditions`. `metav1.Condition` requires a reason and a
/// message, so they are written even when empty, unless it has neither a reason nor a transition
/// time.
struct Condition {
  std::string type;
  ConditionStatus status = ConditionStatus::Unknown;
  std::string reason;  ///< Short and in CamelCase.
  std::string message;
  std::int64_t observed_generation = 0;
  std::optional<WallTime> last_transition_time;
  bool operator==(const Condition&) const = default;
};
BOOST_DESCRIBE_STRUCT(Condition, (),
                      (type, status, reason, message, observed_generation, last_transition_time))
template <>
void detail::add_required(const Condition& value, JsonObject& written);
extern template struct Codec<Condition>;

template <>
inline bool detail::is_unset(const Condition& value, const Json& /*json*/) {
  return value == Condition{};
}

using Conditions = std::vector<Condition>;

/// An untyped object's `status.conditions`. Errors: `malformed`.
[[nodiscard]] Result<Conditions> conditions_of(const Object& object);

/// Null if there is none of this type.
[[nodiscard]] const Condition* find_condition(const Conditions& conditions, std::string_view type);
[[nodiscard]] bool is_condition_true(const Conditions& conditions, std::string_view type);

/// Adds `wanted`, or replaces the condition of its type, and says whether anything changed: if
/// not, skip the write. The transition time becomes `now` only when the status changes.
bool set_condition(Conditions& conditions, Condition wanted, WallTime now);
/// Whether there was one to remove.
bool remove_condition(Conditions& conditions, std::string_view type);

}  // namespace keelson
