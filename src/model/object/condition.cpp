#include <keelson/condition.hpp>

#include <algorithm>
#include <utility>

namespace keelson {

template <>
void detail::add_required(const Condition& value, JsonObject& written) {
  // This one can only be meant for a laxer schema, which may refuse empty strings.
  if (value.reason.empty() && !value.last_transition_time) return;
  written.emplace("reason", "");
  written.emplace("message", "");
}

template <>
Result<void> Codec<Condition>::decode(const Json& json, Condition& out) {
  auto decoded = detail::MemberTables<Condition>::decode(json, out);
  if (decoded || !json.is_object()) return decoded;
  // A custom resource may have anything under these names.
  JsonObject rest = json.get_object();
  for (const char* name : {"lastProbeTime", "lastHeartbeatTime", "lastUpdateTime"})
    rest.erase(name);
  return detail::MemberTables<Condition>::decode(Json(std::move(rest)), out);
}

template struct Codec<Condition>;

Json Codec<ConditionStatus>::encode(ConditionStatus status) {
  if (status == ConditionStatus::Unknown) return "Unknown";
  return status == ConditionStatus::True ? "True" : "False";
}

Result<void> Codec<ConditionStatus>::decode(const Json& json, ConditionStatus& out) {
  if (!json.is_string()) return detail::mismatch("a string", json);
  out = ConditionStatus::Unknown;
  if (json.get_string() == "True") out = ConditionStatus::True;
  if (json.get_string() == "False") out = ConditionStatus::False;
  return {};
}

Result<Conditions> conditions_of(const Object& object) {
  const Json* found = find_at(object.json, "/status/conditions");
  if (found == nullptr || found->is_null()) return Conditions{};
  auto conditions = from_json<Conditions>(*found);
  if (!conditions) return detail::within_member(conditions.error(), "status.conditions");
  return conditions;
}

const Condition* find_condition(const Conditions& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

bool is_condition_true(const Conditions& conditions, std::string_view type) {
  const Condition* found = find_condition(conditions, type);
  return found != nullptr && found->status == ConditionStatus::True;
}

bool set_condition(Conditions& conditions, Condition wanted, WallTime now) {
  // Whole seconds are all that is stored, so the value reads back equal.
  wanted.last_transition_time = std::chrono::floor<std::chrono::seconds>(now);
  const auto held = std::ranges::find(conditions, wanted.type, &Condition::type);
  if (held == conditions.end()) {
    conditions.push_back(std::move(wanted));
    return true;
  }
  if (held->status == wanted.status && held->last_transition_time) {
    wanted.last_transition_time = held->last_transition_time;
  }
  for (const auto time : {&Condition::last_probe_time, &Condition::last_heartbeat_time,
                          &Condition::last_update_time}) {
    if (!(wanted.*time)) wanted.*time = (*held).*time;
  }
  if (*held == wanted) return false;
  *held = std::move(wanted);
  return true;
}

bool remove_condition(Conditions& conditions, std::string_view type) {
  return std::erase_if(conditions, [&](const Condition& held) { return held.type == type; }) > 0;
}

}  // namespace keelson
