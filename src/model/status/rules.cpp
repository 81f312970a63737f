#include "model/status/rules.hpp"
#include "model/status/guess.hpp"
#include "model/status/kind_rule.hpp"
#include "model/status/kstatus.hpp"
#include "model/status/refinements.hpp"
#include "model/status/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace keelson {
namespace judging {
namespace {

bool is_custom_group(std::string_view group) {
  // Other groups under k8s.io, such as the Gateway API's, are served from CRDs.
  constexpr auto built_in = std::to_array<std::string_view>(
      {"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination",
       "discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node",
       "rbac.authorization", "resource", "scheduling", "storage", "storagemigration"});
  constexpr std::string_view suffix = ".k8s.io";
  if (!group.ends_with(suffix)) return group.find('.') != std::string_view::npos;
  group.remove_suffix(suffix.size());
  return std::ranges::find(built_in, group) == built_in.end();
}

/// Whether a controller has written anything but empty lists and maps.
bool has_status(const Subject& subject) {
  const Json* status = subject.find("/status");
  if (status == nullptr || status->is_null()) return false;
  if (!status->is_object()) return true;
  return std::ranges::any_of(status->get_object(), [](const auto& member) {
    const Json& value = member.value();
    return !value.is_null() && value != JsonArray{} && value != JsonObject{};
  });
}

StatusVerdict no_status() {
  return in_progress("NoStatus", "No controller has given it a status yet");
}

/// The verdict that a condition is awaited, if one that `has_say` is stale and has no successor.
template <class HasSay>
std::optional<StatusVerdict> awaited_condition(const Subject& subject, HasSay has_say) {
  for (const ConditionView& entry : conditions_of(*subject.object)) {
    if (!has_say(entry) ||
        std::ranges::count(subject.conditions, entry.type, &ConditionView::type) > 0) {
      continue;
    }
    return in_progress("LatestGenerationNotObserved",
                       fmt::format("Generation is {}, but its {} condition is from generation {}",
                                   subject.count("/metadata/generation"), entry.type,
                                   entry.observed_generation.value_or(0)));
  }
  return std::nullopt;
}

bool is_standard(const ConditionView& entry) {
  return entry.type == "Ready" || entry.is("Stalled", "True") || entry.is("Reconciling", "True");
}

StatusVerdict apply_rule(const KindRule& rule, const Subject& subject) {
  StatusVerdict verdict = judge_by_rule(rule, subject);
  if (verdict.status == ObjectStatus::failed) return verdict;
  return awaited_condition(
             subject,
             [&](const ConditionView& entry) { return rule_reads_condition(rule, entry.type); })
      .value_or(std::move(verdict));
}

StatusVerdict apply_shipped_rule(const KindRule& rule, const Subject& subject) {
  StatusVerdict verdict = apply_rule(rule, subject);
  if (verdict.reason != "RuleNotMet") return verdict;
  if (!has_status(subject)) return no_status();
  // The controller's own word for it says more.
  const StatusVerdict standard = judge_observed(subject);
  if (!standard.reason.empty()) verdict.reason = standard.reason;
  return verdict;
}

/// For a kind with no rule of any sort.
StatusVerdict apply_conventions(const Subject& subject) {
  StatusVerdict verdict = judge_observed(subject);
  const auto awaited = awaited_condition(subject, [&](const ConditionView& entry) {
    if (is_standard(entry)) return verdict.status != ObjectStatus::current || verdict.assumed;
    return is_decisive_condition(entry.type) ||
           (subject.conditions.empty() && tone_of_condition(entry.type) == Tone::good);
  });
  if (verdict.status == ObjectStatus::current) {
    return awaited ? *awaited : guess_status(subject, std::move(verdict));
  }
  const auto evidence = std::ranges::find_if(subject.conditions, [&](const ConditionView& entry) {
    return is_standard(entry) && entry.as(verdict.status) == verdict;
  });
  if (evidence != subject.conditions.end()) verdict.message = evidence->text();
  if (awaited) add_remark(verdict, awaited->message);
  return verdict;
}

std::string duplicate_warning(const std::vector<ConditionView>& conditions) {
  std::set<std::string_view> seen;
  for (const ConditionView& entry : conditions) {
    if (!entry.type.empty() && !seen.insert(entry.type).second) {
      return fmt::format("warning: duplicate {} conditions", entry.type);
    }
  }
  return {};
}

/// Only a hand-made object can have one, since the server refuses them.
std::string mistyped_counter_warning(const Subject& workload) {
  for (const std::string_view pointer :
       {"/spec/replicas", "/status/replicas", "/status/updatedReplicas", "/status/readyReplicas",
        "/status/availableReplicas"}) {
    const Json* counter = workload.find(pointer);
    if (counter != nullptr && !counter->is_null() && !lenient_integer_at(*counter, "")) {
      return fmt::format("warning: {} is not an integer, so it was ignored", pointer);
    }
  }
  return {};
}

/// The subject has only the conditions of its present generation.
StatusVerdict judge_present(const Kind& kind, const Subject& subject, const StatusRules& rules,
                            const Surroundings& surroundings) {
  if (const KindRule* rule = rule_for(rules.kinds, kind, subject))
    return apply_rule(*rule, subject);
  if (subject.condition("Reconciling", "True") != nullptr ||
      subject.condition("Stalled", "True") != nullptr) {
    return apply_conventions(subject);
  }
  if (auto verdict = refine_built_in(subject, rules, surroundings)) {
    const auto awaited = awaited_condition(subject, is_standard);
    if (awaited && verdict->status == ObjectStatus::in_progress) {
      add_remark(*verdict, awaited->message);
    }
    return std::move(*verdict);
  }
  if (!is_custom_group(kind.group)) return apply_conventions(subject);
  if (const KindRule* rule = rule_for(shipped_rules(), kind, subject)) {
    return apply_shipped_rule(*rule, subject);
  }
  const bool awaits_status = rules.strict && surroundings.has_status_subresource;
  return awaits_status && !has_status(subject) ? no_status() : apply_conventions(subject);
}

StatusVerdict judge_default(const Kind& kind, const Json& object, const StatusRules& rules,
                            const Surroundings& surroundings, WallTime now) {
  if (!string_at(object, "/metadata/deletionTimestamp").empty()) {
    const bool expires = integer_at(object, "/spec/ttlSecondsAfterFinished").has_value();
    return (expires ? job_outcome(kind, object) : std::nullopt).value_or(terminating(object));
  }
  const auto generation = lenient_integer_at(object, "/metadata/generation");
  const Json* written = find_at(object, "/status/observedGeneration");
  auto observed = lenient_integer_at(object, "/status/observedGeneration");
  // Some controllers keep a hash there, which may happen to be all digits.
  constexpr std::int64_t least_hash = 1'000'000;
  if (observed >= least_hash && written->is_string() && observed > generation) observed.reset();
  if (generation && observed && generation != observed) {
    return generation_not_observed(*generation, *observed);
  }
  Subject subject{
      .kind = kind.text(), .object = &object, .conditions = conditions_of(object), .now = now};
  const std::string duplicates = duplicate_warning(subject.conditions);
  std::erase_if(subject.conditions, [&](const ConditionView& entry) {
    return entry.is_older_than(generation.value_or(0));
  });
  StatusVerdict verdict = judge_present(kind, subject, rules, surroundings);
  add_remark(verdict, duplicates);
  if (kind.group == "apps") add_remark(verdict, mistyped_counter_warning(subject));
  if (!observed && written != nullptr && !written->is_null()) {
    add_remark(verdict, fmt::format("observedGeneration {} is not an integer, so it was ignored",
                                    to_text(*written)));
  }
  return verdict;
}

}  // namespace

StatusVerdict judge(const Kind& kind, const Json& object, const StatusRules& rules,
                    const Surroundings& surroundings, WallTime now) {
  return rules.kstatus ? judge_kstatus(kind, object, now)
                       : judge_default(kind, object, rules, surroundings, now);
}

ObjectStatus status_at(WaitGoal goal) {
  return goal == WaitGoal::current ? ObjectStatus::current : ObjectStatus::not_found;
}

ObjectStatus aggregate(const std::vector<ResourceStatus>& resources, WaitGoal goal) {
  const auto count = [&](ObjectStatus status) {
    return std::ranges::count(resources, status,
                              [](const ResourceStatus& row) { return row.verdict.status; });
  };
  if (goal == WaitGoal::current && count(ObjectStatus::failed) > 0) return ObjectStatus::failed;
  if (count(ObjectStatus::unknown) > 0) return ObjectStatus::unknown;
  return count(status_at(goal)) == std::ssize(resources) ? status_at(goal)
                                                         : ObjectStatus::in_progress;
}

}  // namespace judging

std::string_view to_string(ObjectStatus status) {
  switch (status) {
    case ObjectStatus::in_progress: return "InProgress";
    case ObjectStatus::failed: return "Failed";
    case ObjectStatus::current: return "Current";
    case ObjectStatus::terminating: return "Terminating";
    case ObjectStatus::not_found: return "NotFound";
    case ObjectStatus::unknown: break;
  }
  return "Unknown";
}

StatusVerdict judge_status(const Object& object, const StatusRules& rules, WallTime now) {
  return judging::judge(object.kind(), object.json, rules, {}, now);
}

}  // namespace keelson
