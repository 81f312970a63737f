#include <keelson/status.hpp>
#include <keelson/yaml.hpp>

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

/// Takes a JSON pointer, or a dotted path such as ".status.phase".
Result<std::string> read_field_path(const Json& owner, std::string_view key) {
  std::string_view path = string_at(owner, fmt::format("/{}", key));
  if (path.starts_with('/')) return std::string{path};
  if (path.starts_with('.')) path.remove_prefix(1);
  if (path.empty() || path.find_first_of("[]{}$* ") != std::string_view::npos) {
    return bad_rule(fmt::format("{} must be a path such as status.phase or /status/phase", key));
  }
  std::string pointer = "/" + escape_pointer(path);
  std::ranges::replace(pointer, '.', '/');
  return pointer;
}

Result<KindRule::Test> read_condition_test(const Json& test) {
  if (auto keys = check_rule_keys(test, {"condition", "status", "reason"}); !keys) {
    return keys.error();
  }
  KindRule::HasCondition condition{.type = std::string{string_at(test, "/condition")},
                                   .reason = std::string{string_at(test, "/reason")}};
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

Result<KindRule::Test> read_field_test(const Json& test) {
  if (auto keys = check_rule_keys(test, {"field", "equals", "in", "sameAs", "condition"}); !keys) {
    return keys.error();
  }
  const auto pointer = read_field_path(test, "field");
  if (!pointer) return pointer.error();
  if (test.get_object().size() > 2) return bad_rule("give only one of equals, in and sameAs");
  if (test.get_object().contains("sameAs")) {
    const auto other = read_field_path(test, "sameAs");
    if (!other) return other.error();
    return KindRule::Test{KindRule::SameValues{.pointer = *pointer, .other = *other}};
  }
  KindRule::HasValue has{.pointer = *pointer};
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

Result<std::vector<KindRule::Test>> read_tests(const Json& rule, std::string_view key) {
  std::vector<KindRule::Test> tests;
  const Json* list = rule.get_object().if_contains(key);
  if (list == nullptr) return tests;
  if (!list->is_array()) return bad_rule(fmt::format("{} must be a list of tests", key));
  for (const Json& item : list->get_array()) {
    auto test =
        find_at(item, "/condition") != nullptr ? read_condition_test(item) : read_field_test(item);
    if (!test) return test.error().during(fmt::format("test {} of {}", tests.size() + 1, key));
    tests.push_back(std::move(*test));
  }
  return tests;
}

Result<KindRule> read_rule(const Json& document) {
  if (auto keys = check_rule_keys(document, {"group", "kind", "current", "failed", "message"});
      !keys) {
    return keys.error();
  }
  KindRule rule;
  rule.kind.group = string_at(document, "/group");
  rule.kind.name = string_at(document, "/kind");
  const Json* group = find_at(document, "/group");
  if (group == nullptr || !group->is_string() || rule.kind.group.find('/') != std::string::npos) {
    return bad_rule("group must be an API group with no version, or \"\" for the core group");
  }
  if (rule.kind.name.empty()) return bad_rule("kind must name a kind");

  auto current = read_tests(document, "current");
  if (!current) return current.error();
  if (current->empty()) return bad_rule("current must list at least one test");
  rule.current = std::move(*current);
  auto failed = read_tests(document, "failed");
  if (!failed) return failed.error();
  rule.failed = std::move(*failed);
  if (document.get_object().contains("message")) {
    auto pointer = read_field_path(document, "message");
    if (!pointer) return pointer.error();
    rule.message_pointer = std::move(*pointer);
  }
  return rule;
}

}  // namespace

Result<std::vector<KindRule>> parse_kind_rules(std::string_view text, std::string_view source) {
  const auto documents = parse_yaml_documents(text, source);
  if (!documents) return documents.error();
  if (documents->empty()) return bad_rule("it holds no rules").during(source);
  std::vector<KindRule> rules;
  std::set<std::string> kinds;
  for (const YamlDocument& document : *documents) {
    auto rule = read_rule(document.value);
    if (rule && !kinds.insert(rule->kind.text()).second) {
      rule = bad_rule(fmt::format("{} already has a rule", rule->kind.text()));
    }
    if (!rule) return rule.error().during(fmt::format("{}:{}", source, document.line));
    rules.push_back(std::move(*rule));
  }
  return rules;
}

}  // namespace keelson
