#include <keelson/status.hpp>
#include <keelson/yaml.hpp>
#include "model/status/json_path.hpp"
#include "model/status/subject.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace keelson {
namespace {

Error bad_rule(std::string cause) { return {Errc::bad_input, std::move(cause)}; }

Result<void> check_rule_keys(const Json& value, std::initializer_list<std::string_view> known) {
  const std::string choices = fmt::format("{}", fmt::join(known, ", "));
  if (!value.is_object()) return bad_rule("expected a mapping with the keys " + choices);
  for (const auto& member : value.get_object()) {
    const std::string_view key = member.key();
    if (std::ranges::find(known, key) == known.end()) {
      return bad_rule(fmt::format("unknown key \"{}\"; the keys are {}", key, choices));
    }
  }
  return {};
}

/// Gives a JSON pointer where the path can be one.
Result<std::string> read_field_path(const Json& owner, std::string_view key) {
  const std::string_view text = string_at(owner, fmt::format("/{}", key));
  const std::string wanted = fmt::format("{} must be a path such as status.phase", key);
  if (text.empty()) return bad_rule(wanted);
  const auto path = judging::JsonPath::parse(text);
  if (!path) return path.error().during(wanted);
  return path->as_pointer().value_or(std::string{text});
}

Result<KindRule::Test> read_condition_test(const Json& test, bool optional) {
  if (auto keys = check_rule_keys(test, {"condition", "status", "reason", "of", "optional"});
      !keys) {
    return keys.error();
  }
  KindRule::HasCondition condition{.type = std::string{string_at(test, "/condition")},
                                   .reason = std::string{string_at(test, "/reason")},
                                   .optional = optional};
  if (test.get_object().contains("of")) {
    auto path = read_field_path(test, "of");
    if (!path) return path.error();
    condition.of = std::move(*path);
  }
  if (condition.type.empty()) return bad_rule("condition must name a condition's type");
  if (condition.reason.empty() && test.get_object().contains("reason")) {
    return bad_rule("reason must be a string");
  }
  if (const Json* status = find_at(test, "/status")) {
    condition.status = string_at(*status, "");
    if (status->is_bool()) condition.status = status->get_bool() ? "True" : "False";
    if (condition.status != "True" && condition.status != "False" &&
        condition.status != "Unknown") {
      return bad_rule("status must be True, False or Unknown");
    }
  }
  return KindRule::Test{std::move(condition)};
}

Result<KindRule::Test> read_field_test(const Json& test, bool optional) {
  auto keys = check_rule_keys(
      test, {"field", "equals", "in", "sameAs", "atLeast", "optional", "condition"});
  if (!keys) return keys.error();
  const auto pointer = read_field_path(test, "field");
  if (!pointer) return pointer.error();
  const JsonObject& members = test.get_object();
  if (members.size() - members.count("optional") > 2) {
    return bad_rule("give only one of equals, in, sameAs and atLeast");
  }
  const bool at_least = members.contains("atLeast");
  if (at_least || members.contains("sameAs")) {
    const auto other = read_field_path(test, at_least ? "atLeast" : "sameAs");
    if (!other) return other.error();
    return KindRule::Test{KindRule::SameValues{
        .pointer = *pointer, .other = *other, .at_least = at_least, .optional = optional}};
  }
  KindRule::HasValue has{.pointer = *pointer, .optional = optional};
  if (const Json* value = find_at(test, "/equals")) {
    if (value->is_null()) return bad_rule("equals needs a value");
    has.values.push_back(*value);
  } else if (const Json* values = find_at(test, "/in")) {
    if (!values->is_array() || values->get_array().empty()) {
      return bad_rule("in must be a list of values");
    }
    has.values.assign(values->get_array().begin(), values->get_array().end());
  }
  return KindRule::Test{std::move(has)};
}

Result<KindRule::Test> read_test(const Json& test) {
  const Json* flag = find_at(test, "/optional");
  if (flag != nullptr && !flag->is_bool()) return bad_rule("optional must be true or false");
  const bool optional = flag != nullptr && flag->get_bool();
  return find_at(test, "/condition") != nullptr ? read_condition_test(test, optional)
                                                : read_field_test(test, optional);
}

Result<std::vector<KindRule::Test>> read_tests(const Json& rule, std::string_view key) {
  std::vector<KindRule::Test> tests;
  const Json* list = rule.get_object().if_contains(key);
  if (list == nullptr) return tests;
  if (!list->is_array()) return bad_rule(fmt::format("{} must be a list of tests", key));
  for (const Json& item : list->get_array()) {
    auto test = read_test(item);
    if (!test) return test.error().during(fmt::format("test {} of {}", tests.size() + 1, key));
    tests.push_back(std::move(*test));
  }
  return tests;
}

/// One name, or a list of them.
std::vector<std::string> read_names(const Json& document, std::string_view pointer) {
  std::vector<std::string> names;
  const Json* one = find_at(document, pointer);
  if (one != nullptr && one->is_string()) names.emplace_back(one->get_string());
  for (const Json& item : judging::items_at(document, pointer)) {
    if (!item.is_string()) return {};
    names.emplace_back(item.get_string());
  }
  return names;
}

Result<std::vector<Kind>> read_kinds(const Json& document) {
  const auto groups = read_names(document, "/group");
  const auto names = read_names(document, "/kind");
  const auto has_version = [](const std::string& group) {
    return group.find('/') != std::string::npos;
  };
  if (groups.empty() || std::ranges::any_of(groups, has_version)) {
    return bad_rule("group must be an API group with no version, or \"\" for the core group");
  }
  if (names.empty() || std::ranges::count(names, "") > 0) return bad_rule("kind must name a kind");
  constexpr std::size_t most_kinds = 256;
  if (groups.size() * names.size() > most_kinds) {
    return bad_rule(fmt::format("it names more than {} kinds; use *", most_kinds));
  }
  std::vector<Kind> kinds;
  for (const std::string& group : groups) {
    for (const std::string& name : names) kinds.emplace_back("", name).group = group;
  }
  return kinds;
}

/// All of a rule but its kind.
Result<KindRule> read_rule(const Json& document) {
  KindRule rule;
  const bool inert = string_at(document, "/current") == "exists";
  for (const auto& [key, tests] : {std::pair{"when", &rule.when},
                                   {"current", &rule.current},
                                   {"inProgress", &rule.in_progress},
                                   {"failed", &rule.failed}}) {
    if (inert && tests == &rule.current) continue;
    auto read = read_tests(document, key);
    if (!read) return read.error();
    *tests = std::move(*read);
  }
  if (rule.current.empty() && !inert) return bad_rule("current must list at least one test");
  if (document.get_object().contains("message")) {
    auto pointer = read_field_path(document, "message");
    if (!pointer) return pointer.error();
    rule.message_pointer = std::move(*pointer);
  }
  return rule;
}

/// `settled` holds the kinds that have a rule with no `when`, after which no other could apply.
Result<void> add_rules(const Json& document, std::vector<KindRule>& rules,
                       std::set<std::string>& settled) {
  auto keys = check_rule_keys(
      document, {"group", "kind", "when", "current", "inProgress", "failed", "message"});
  if (!keys) return keys;
  const auto kinds = read_kinds(document);
  if (!kinds) return kinds.error();
  const auto rule = read_rule(document);
  if (!rule) return rule.error();
  for (const Kind& kind : *kinds) {
    if (settled.contains(kind.text())) return bad_rule(kind.text() + " already has a rule");
    if (rule->when.empty()) settled.insert(kind.text());
    rules.emplace_back(*rule).kind = kind;
  }
  return {};
}

}  // namespace

Result<std::vector<KindRule>> parse_kind_rules(std::string_view text, std::string_view source) {
  const auto documents = parse_yaml_documents(text, source);
  if (!documents) return documents.error();
  if (documents->empty()) return bad_rule("it holds no rules").during(source);
  std::vector<KindRule> rules;
  std::set<std::string> settled;
  for (const YamlDocument& document : *documents) {
    if (auto added = add_rules(document.value, rules, settled); !added) {
      return added.error().during(fmt::format("{}:{}", source, document.line));
    }
  }
  return rules;
}

}  // namespace keelson
