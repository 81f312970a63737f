#include "model/status/kstatus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace keelson::judging {
namespace {

std::optional<StatusVerdict> judge_metadata(const Json& object) {
  const Json* metadata = find_at(object, "/metadata");
  if (metadata != nullptr && !metadata->is_null() && !metadata->is_object()) {
    return unknown("metadata is not an object");
  }
  if (const Json* deletion = find_at(object, "/metadata/deletionTimestamp")) {
    if (!deletion->is_string()) return unknown("metadata.deletionTimestamp is not a string");
    if (!deletion->get_string().empty()) return terminating(object);
  }
  const Json* generation = find_at(object, "/metadata/generation");
  if (generation == nullptr) return std::nullopt;
  if (!generation->is_int64()) return unknown("metadata.generation is not an integer");
  const Json* observed = find_at(object, "/status/observedGeneration");
  if (observed == nullptr) return std::nullopt;
  if (!observed->is_int64()) return unknown("status.observedGeneration is not an integer");
  if (*observed == *generation) return std::nullopt;
  return generation_not_observed(generation->get_int64(), observed->get_int64());
}

/// The first thing in the status that kstatus cannot decode, if there is one.
std::optional<std::string> mistyped_status(const Json& object) {
  const auto is_not = [](const Json* value, boost::json::kind wanted) {
    return value != nullptr && !value->is_null() && value->kind() != wanted;
  };
  using boost::json::kind;
  if (is_not(find_at(object, "/status"), kind::object)) return "status is not an object";
  if (is_not(find_at(object, "/status/conditions"), kind::array)) {
    return "status.conditions is not a list";
  }
  std::size_t index = 0;
  for (const Json& entry : items_at(object, "/status/conditions")) {
    const std::string place = fmt::format("status.conditions[{}]", index++);
    if (is_not(&entry, kind::object)) return place + " is not an object";
    for (const std::string name : {"type", "status", "reason", "message"}) {
      if (is_not(find_at(entry, '/' + name), kind::string)) {
        return fmt::format("{}.{} is not a string", place, name);
      }
    }
  }
  return std::nullopt;
}

/// As they are spelt: to kstatus, "true" is not "True".
std::vector<ConditionView> exact_conditions(const Json& object) {
  std::vector<ConditionView> conditions;
  for (const Json& entry : items_at(object, "/status/conditions")) {
    conditions.push_back({.type = string_at(entry, "/type"),
                          .status = string_at(entry, "/status"),
                          .reason = string_at(entry, "/reason"),
                          .message = string_at(entry, "/message")});
  }
  return conditions;
}

}  // namespace

StatusVerdict judge_kstatus(const Kind& kind, const Json& object, WallTime now) {
  if (auto verdict = judge_metadata(object)) return std::move(*verdict);
  if (auto fault = mistyped_status(object)) return unknown(std::move(*fault));
  return judge_observed({.kind = kind.text(),
                         .object = &object,
                         .conditions = exact_conditions(object),
                         .now = now,
                         .lenient = false});
}

StatusVerdict terminating(const Json& object) {
  StatusVerdict verdict{.status = ObjectStatus::terminating, .message = "Being deleted"};
  add_remark(verdict, describe_finalizers(object));
  return verdict;
}

StatusVerdict generation_not_observed(std::int64_t generation, std::int64_t observed) {
  return in_progress(
      "LatestGenerationNotObserved",
      fmt::format("Generation is {}, but its controller has observed {}", generation, observed));
}

std::string describe_finalizers(const Json& object) {
  std::vector<std::string_view> names;
  // A Namespace has a second list.
  for (const std::string_view list : {"/metadata/finalizers", "/spec/finalizers"}) {
    for (const Json& name : items_at(object, list)) names.push_back(string_at(name, ""));
  }
  return names.empty() ? "" : fmt::format("finalizers: {}", fmt::join(names, ", "));
}

StatusVerdict judge_observed(const Subject& subject) {
  for (const ConditionView& entry : subject.conditions) {
    if (entry.is("Reconciling", "True")) return entry.as(ObjectStatus::in_progress);
    if (entry.is("Stalled", "True")) return entry.as(ObjectStatus::failed);
  }
  if (auto verdict = judge_built_in(subject)) return std::move(*verdict);
  for (const ConditionView& entry : subject.conditions) {
    if (entry.is("Ready", "True")) return current("Ready");
    if (entry.is("Ready", "False") || entry.is("Ready", "Unknown")) {
      return entry.as(ObjectStatus::in_progress);
    }
  }
  return {.status = ObjectStatus::current,
          .message = "Assumed: it has no Ready condition to judge by",
          .assumed = true};
}

std::optional<StatusVerdict> first_shortfall(const Subject& subject,
                                             std::initializer_list<Quota> quotas) {
  for (const Quota& quota : quotas) {
    const std::int64_t have = subject.count(fmt::format("/status/{}", quota.counter));
    if (have < quota.wanted) {
      return in_progress(std::string{quota.reason},
                         fmt::format("{}: {}/{}", quota.label, have, quota.wanted));
    }
  }
  return std::nullopt;
}

}  // namespace keelson::judging
