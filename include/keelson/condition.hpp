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
  // Only some built-in kinds have these. One that is not a time reads as absent.
  // NOLINTBEGIN(*-redundant-member-init): they spare older initialisers a warning.
  std::optional<WallTime> last_probe_time{};
  std::optional<WallTime> last_heartbeat_time{};
  std::optional<WallTime> last_update_time{};
  // NOLINTEND(*-redundant-member-init)
  bool operator==(const Condition&) const = default;

  /// For structured bindings, which see the members as far as `last_transition_time`.
  template <std::size_t Index, class Self>
    requires std::same_as<std::remove_cvref_t<Self>, Condition>
  friend auto&& get(Self&& self) {
    return detail::member_at<Index>(std::forward<Self>(self));
  }
};
BOOST_DESCRIBE_STRUCT(Condition, (),
                      (type, status, reason, message, observed_generation, last_transition_time,
                       last_probe_time, last_heartbeat_time, last_update_time))
template <>
void detail::add_required(const Condition& value, JsonObject& written);
template <>
Result<void> Codec<Condition>::decode(const Json& json, Condition& out);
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
/// not, skip the write. The transition time becomes `now` only when the status changes, and
/// the other times stay unless `wanted` has them.
bool set_condition(Conditions& conditions, Condition wanted, WallTime now);
/// Whether there was one to remove.
bool remove_condition(Conditions& conditions, std::string_view type);

}  // namespace keelson

template <>
struct std::tuple_size<keelson::Condition> : std::integral_constant<std::size_t, 6> {};
template <std::size_t Index>
struct std::tuple_element<Index, keelson::Condition> {
  using type = std::remove_reference_t<decltype(get<Index>(std::declval<keelson::Condition>()))>;
};
