#include "model/status/wait_condition.hpp"

#include <keelson/text.hpp>
#include "model/status/json_path.hpp"
#include "model/status/kstatus.hpp"

#include <fmt/format.h>

namespace keelson {
namespace judging {
namespace {

StatusVerdict unmet(std::string message) {
  return in_progress("ConditionNotMet", std::move(message));
}

StatusVerdict judge_condition(const WaitCondition& wanted, const Json& object) {
  const auto generation = lenient_integer_at(object, "/metadata/generation");
  for (const ConditionView& entry : conditions_of(object)) {
    if (lower_case(entry.type) != lower_case(wanted.subject)) continue;
    auto observed = entry.observed_generation;
    if (!observed) observed = integer_at(object, "/status/observedGeneration");
    if (generation && observed && *observed < *generation) {
      return generation_not_observed(*generation, *observed);
    }
    const bool met = lower_case(entry.status) == lower_case(wanted.value.value_or("True"));
    return met ? current(entry.text()) : unmet(entry.text());
  }
  return unmet(fmt::format("no {} condition", wanted.subject));
}

StatusVerdict judge_path(const WaitCondition& wanted, const Json& object) {
  const auto path = JsonPath::parse(wanted.subject);
  if (!path) return failed("BadPath", path.error().text());
  const auto values = path->find(object);
  if (values.empty()) return unmet(wanted.subject + " is not set");
  if (!wanted.value) return current(wanted.subject + " is set");
  if (values.size() > 1 || values.front()->is_structured()) {
    return failed("NotOneValue", fmt::format("{} leads to {}, not to one value", wanted.subject,
                                             values.size() > 1 ? "several" : "a list or a map"));
  }
  const std::string text = plain_text(*values.front());
  const bool met =
      trim(text) == trim(*wanted.value) ||
      (values.front()->is_number() && same_meaning(*values.front(), Json(*wanted.value)));
  std::string message = fmt::format("{} is {}", wanted.subject, to_text(*values.front()));
  if (string_at(object, "/kind") == "Secret") {
    message = fmt::format("{} has {} value", wanted.subject, met ? "that" : "another");
  }
  return met ? current(std::move(message)) : unmet(std::move(message));
}

/// Where the value begins: at the first "=" that is in no filter.
std::size_t find_separator(std::string_view text) {
  int depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (depth > 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == '[' || letter == ']') {
      depth += letter == '[' ? 1 : -1;
    } else if (letter == '=' && depth == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

StatusVerdict judge_by_conditions(const std::vector<WaitCondition>& conditions,
                                  const Json& object) {
  StatusVerdict all = current("");
  for (const WaitCondition& wanted : conditions) {
    if (wanted.type == WaitCondition::Type::created) continue;
    StatusVerdict one = wanted.type == WaitCondition::Type::condition
                            ? judge_condition(wanted, object)
                            : judge_path(wanted, object);
    if (one.status != ObjectStatus::current) return one;
    add_remark(all, one.message);
  }
  return all.message.empty() ? current("Exists") : all;
}

}  // namespace judging

Result<WaitCondition> WaitCondition::parse(std::string_view text) {
  const auto refuse = [&](std::string_view cause) {
    return Error{Errc::bad_input, fmt::format("\"{}\" {}", text, cause)};
  };
  if (lower_case(text) == "create") return WaitCondition{};
  const bool is_path = text.starts_with("jsonpath=");
  if (!is_path && !text.starts_with("condition=")) {
    return refuse("is none of create, condition=NAME[=VALUE] and jsonpath={PATH}[=VALUE]");
  }
  const std::string_view rest = text.substr(text.find('=') + 1);
  const std::size_t separator = judging::find_separator(rest);
  WaitCondition condition{.type = is_path ? Type::json_path : Type::condition,
                          .subject = std::string{rest.substr(0, separator)}};
  if (condition.subject.empty()) return refuse(is_path ? "names no path" : "names no condition");
  if (is_path) {
    if (auto path = judging::JsonPath::parse(condition.subject); !path) return path.error();
  }
  if (separator == std::string_view::npos) return condition;
  std::string_view value = rest.substr(separator + 1);
  if (value.empty()) return refuse("has no value after its last =");
  if (value.starts_with('=')) return refuse("has == where it takes =");
  // As in kubectl, quotes that the shell has left around the value are no part of it.
  value.remove_prefix(std::min(value.find_first_not_of("'\""), value.size()));
  condition.value = value.substr(0, value.find_last_not_of("'\"") + 1);
  return condition;
}

}  // namespace keelson
