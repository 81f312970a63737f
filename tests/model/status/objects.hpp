#pragma once
#include <keelson/status.hpp>
#include <keelson/yaml.hpp>
#include "support/check.hpp"

#include <string>

namespace keelson::test {

inline WallTime noon() { return must(parse_time("2026-01-01T12:00:00Z")); }

/// An object of a kind such as "apps/v1 Deployment", from the members of a YAML flow mapping.
inline Object an_object(std::string_view type, std::string_view members) {
  Json json = must(parse_yaml("{" + std::string{members} + "}"));
  json.as_object()["apiVersion"] = type.substr(0, type.find(' '));
  json.as_object()["kind"] = type.substr(type.find(' ') + 1);
  return {std::move(json)};
}

/// "InProgress LessReady", or "Current".
inline std::string brief(const StatusVerdict& verdict) {
  return std::string{to_string(verdict.status)} + (verdict.reason.empty() ? "" : " ") +
         verdict.reason;
}

struct VerdictRow {
  std::string members;
  std::string verdict;
  std::string says;  ///< Part of the message.
};

inline void check_verdicts(const StatusRules& rules, std::string_view type,
                           const std::vector<VerdictRow>& rows) {
  for (const VerdictRow& row : rows) {
    const StatusVerdict verdict = judge_status(an_object(type, row.members), rules, noon());
    INFO(type << " " << row.members << " -> " << verdict.message);
    CHECK(brief(verdict) == row.verdict);
    CHECK(contains(verdict.message, row.says));
  }
}

}  // namespace keelson::test
