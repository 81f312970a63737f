#include "model/status/dependents.hpp"
#include "model/status/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::judging {
namespace {

struct Finding {
  bool holds = false;
  std::string seen;  ///< What the object has in the place that was tested.
};

std::string describe_field(const Subject& subject, std::string_view pointer) {
  const Json* value = subject.find(pointer);
  return fmt::format("{} is {}", pointer, value == nullptr ? "not set" : to_text(*value));
}

Finding examine(const KindRule::HasCondition& test, const Subject& subject) {
  Finding finding{.seen = fmt::format("no {} condition", test.type)};
  for (const ConditionView& entry : subject.conditions) {
    if (entry.type != test.type) continue;
    finding.holds =
        entry.status == test.status && (test.reason.empty() || entry.reason == test.reason);
    const std::string cause = describe_cause(entry.reason, entry.message);
    finding.seen = fmt::format("{}={}", entry.type, entry.status);
    if (!cause.empty()) finding.seen += fmt::format(" ({})", cause);
    if (finding.holds) break;
  }
  return finding;
}

Finding examine(const KindRule::HasValue& test, const Subject& subject) {
  const Json* value = subject.find(test.pointer);
  const auto is_value = [&](const Json& wanted) {
    // In a rules file, True and "True", or 3 and "3", are meant alike.
    if (value->is_string() && wanted.is_bool()) {
      const std::string_view text = value->get_string();
      return text == to_text(wanted) || text == (wanted.get_bool() ? "True" : "False");
    }
    return same_value(*value, wanted) || (wanted.is_number() && *value == Json(to_text(wanted)));
  };
  return {.holds = value != nullptr && !value->is_null() &&
                   (test.values.empty() || std::ranges::any_of(test.values, is_value)),
          .seen = describe_field(subject, test.pointer)};
}

Finding examine(const KindRule::SameValues& test, const Subject& subject) {
  const Json zero(0);
  const Json* left = subject.find(test.pointer);
  const Json* right = subject.find(test.other);
  return {.holds = (left != nullptr || right != nullptr) &&
                   same_value(left == nullptr ? zero : *left, right == nullptr ? zero : *right),
          .seen = fmt::format("{}, and {}", describe_field(subject, test.pointer),
                              describe_field(subject, test.other))};
}

StatusVerdict apply_tests(const KindRule& rule, const Subject& subject) {
  const auto run = [&](const KindRule::Test& test) {
    return std::visit([&](const auto& each) { return examine(each, subject); }, test);
  };
  for (const KindRule::Test& test : rule.failed) {
    if (Finding found = run(test); found.holds) return failed("RuleFailed", std::move(found.seen));
  }
  StatusVerdict verdict = current("");
  for (const KindRule::Test& test : rule.current) {
    Finding found = run(test);
    if (!found.holds) return in_progress("RuleNotMet", std::move(found.seen));
    add_remark(verdict, found.seen);
  }
  return verdict;
}

}  // namespace

StatusVerdict judge_by_rule(const KindRule& rule, const Subject& subject) {
  StatusVerdict verdict = apply_tests(rule, subject);
  if (!rule.message_pointer.empty()) add_remark(verdict, subject.text(rule.message_pointer));
  return verdict;
}

bool rule_reads_condition(const KindRule& rule, std::string_view type) {
  return std::ranges::any_of(rule.current, [&](const KindRule::Test& test) {
    const auto* condition = std::get_if<KindRule::HasCondition>(&test);
    return condition != nullptr && condition->type == type;
  });
}

}  // namespace keelson::judging
