#include "model/status/kind_rule.hpp"
#include "model/status/json_path.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace keelson::judging {
namespace {

using Values = std::vector<const Json*>;

/// Of how many of a path's values a test must hold.
enum class Quantifier : std::uint8_t { all, any };

struct Finding {
  bool holds = false;
  std::string seen;  ///< What the object has in the place that was tested.
};

/// The finding that settles a test: the first against it, or under `any` the first for it.
Finding settle(std::vector<Finding> findings, Quantifier quantifier, Finding if_none) {
  if (findings.empty()) return if_none;
  const auto decisive = std::ranges::find(findings, quantifier == Quantifier::any, &Finding::holds);
  return std::move(decisive == findings.end() ? findings.front() : *decisive);
}

/// A path that cannot be read, in a rule made in C++, finds nothing.
Values values_at(const Subject& subject, std::string_view path) {
  if (path.empty()) return {subject.object};
  const auto parsed = JsonPath::parse(path);
  return parsed ? parsed->find(*subject.object) : Values{};
}

std::string describe_field(std::string_view path, const Json* value) {
  return fmt::format("{} is {}", path, value == nullptr ? "not set" : to_text(*value));
}

Finding find_condition(const KindRule::HasCondition& test,
                       const std::vector<ConditionView>& conditions) {
  std::vector<Finding> findings;
  for (const ConditionView& entry : conditions) {
    if (entry.type != test.type) continue;
    findings.push_back(
        {entry.status == test.status && (test.reason.empty() || entry.reason == test.reason),
         entry.text()});
  }
  return settle(std::move(findings), Quantifier::any,
                {test.optional, test.optional ? "" : fmt::format("no {} condition", test.type)});
}

Finding examine(const KindRule::HasCondition& test, const Subject& subject, Quantifier quantifier) {
  if (test.of.empty()) return find_condition(test, subject.conditions);
  const auto is_stale = [generation = subject.count("/metadata/generation")](const auto& entry) {
    return entry.is_older_than(generation);
  };
  std::vector<Finding> findings;
  std::set<std::string_view> caught_up;
  std::vector<std::string_view> behind;
  for (const Json* holder : values_at(subject, test.of)) {
    const std::string_view controller = string_at(*holder, "/controllerName");
    std::vector<ConditionView> conditions = conditions_in(*holder);
    if (std::erase_if(conditions, is_stale) > 0 && conditions.empty()) {
      behind.push_back(controller);
      continue;
    }
    if (!controller.empty()) caught_up.insert(controller);
    Finding& found = findings.emplace_back(find_condition(test, conditions));
    if (!found.seen.empty()) found.seen += " in " + test.of;
  }
  // A controller that has written another entry since has no more to say in an old one.
  if (!std::ranges::all_of(behind, [&](auto name) { return caught_up.contains(name); })) {
    findings.push_back({false, test.of + " is from an earlier generation"});
  }
  return settle(std::move(findings), quantifier,
                {test.optional, test.optional ? "" : describe_field(test.of, nullptr)});
}

Finding examine(const KindRule::HasValue& test, const Subject& subject, Quantifier quantifier) {
  std::vector<Finding> findings;
  for (const Json* value : values_at(subject, test.pointer)) {
    const auto is_value = [&](const Json& wanted) { return same_meaning(*value, wanted); };
    findings.push_back({test.values.empty() || std::ranges::any_of(test.values, is_value),
                        describe_field(test.pointer, value)});
  }
  return settle(std::move(findings), quantifier,
                {test.optional, test.optional ? "" : describe_field(test.pointer, nullptr)});
}

/// The values as one: several are summed, and when `counting` a list is its length.
std::optional<Json> total_of(const Values& values, bool counting) {
  if (values.empty()) return std::nullopt;
  if (values.size() == 1 && !counting) return std::optional<Json>{std::in_place, *values.front()};
  std::uint64_t sum = 0;  // It wraps around rather than overflow.
  for (const Json* value : values) {
    sum += static_cast<std::uint64_t>(
        lenient_integer_at(*value, "").value_or(std::ssize(items_at(*value, ""))));
  }
  return std::optional<Json>{std::in_place, static_cast<std::int64_t>(sum)};
}

Finding examine(const KindRule::SameValues& test, const Subject& subject, Quantifier /*any*/) {
  const auto left = total_of(values_at(subject, test.pointer), test.at_least);
  const auto right = total_of(values_at(subject, test.other), test.at_least);
  if (test.optional && !left) return {.holds = true};
  const Json first = left.value_or(Json(0));
  const Json second = right.value_or(Json(0));
  return {.holds = (left || right) && (test.at_least ? first.get_int64() >= second.get_int64()
                                                     : same_meaning(first, second)),
          .seen = fmt::format("{}, and {}", describe_field(test.pointer, left ? &first : nullptr),
                              describe_field(test.other, right ? &second : nullptr))};
}

Finding run_test(const KindRule::Test& test, const Subject& subject, Quantifier quantifier) {
  return std::visit([&](const auto& each) { return examine(each, subject, quantifier); }, test);
}

StatusVerdict apply_tests(const KindRule& rule, const Subject& subject) {
  for (const KindRule::Test& test : rule.failed) {
    Finding found = run_test(test, subject, Quantifier::any);
    if (found.holds) return failed("RuleFailed", std::move(found.seen));
  }
  for (const KindRule::Test& test : rule.in_progress) {
    Finding found = run_test(test, subject, Quantifier::any);
    if (found.holds) return in_progress("RuleNotMet", std::move(found.seen));
  }
  StatusVerdict verdict = current("");
  for (const KindRule::Test& test : rule.current) {
    Finding found = run_test(test, subject, Quantifier::all);
    if (!found.holds) return in_progress("RuleNotMet", std::move(found.seen));
    add_remark(verdict, found.seen);
  }
  return verdict.message.empty() ? current("Exists") : verdict;
}

bool has_wildcard(const Kind& kind) {
  return kind.group.find('*') != std::string::npos || kind.name.find('*') != std::string::npos;
}

}  // namespace

bool rule_names_kind(const KindRule& rule, const Kind& kind) {
  if (!has_wildcard(rule.kind)) return rule.kind.same_objects(kind);
  return ::fnmatch(rule.kind.group.c_str(), kind.group.c_str(), 0) == 0 &&
         ::fnmatch(rule.kind.name.c_str(), kind.name.c_str(), 0) == 0;
}

const KindRule* rule_for(const std::vector<KindRule>& rules, const Kind& kind,
                         const Subject& subject) {
  const auto holds = [&](const KindRule::Test& test) {
    return run_test(test, subject, Quantifier::all).holds;
  };
  const KindRule* fallback = nullptr;
  for (const KindRule& rule : rules) {
    if (!rule_names_kind(rule, kind) || !std::ranges::all_of(rule.when, holds)) continue;
    if (!has_wildcard(rule.kind)) return &rule;
    if (fallback == nullptr) fallback = &rule;
  }
  return fallback;
}

StatusVerdict judge_by_rule(const KindRule& rule, const Subject& subject) {
  StatusVerdict verdict = apply_tests(rule, subject);
  if (rule.message_pointer.empty()) return verdict;
  for (const Json* text : values_at(subject, rule.message_pointer)) {
    add_remark(verdict, string_at(*text, ""));
  }
  return verdict;
}

bool rule_reads_condition(const KindRule& rule, std::string_view type) {
  return std::ranges::any_of(rule.current, [&](const KindRule::Test& test) {
    const auto* condition = std::get_if<KindRule::HasCondition>(&test);
    return condition != nullptr && condition->of.empty() && condition->type == type;
  });
}

}  // namespace keelson::judging
