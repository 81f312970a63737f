#pragma once
#include "model/status/subject.hpp"

namespace keelson::judging {

/// The rules of shipped_rules.yaml, for widely used kinds.
[[nodiscard]] const std::vector<KindRule>& shipped_rules();

[[nodiscard]] bool rule_names_kind(const KindRule& rule, const Kind& kind);
/// The first rule that applies, those with no `*` first. Null if there is none.
[[nodiscard]] const KindRule* rule_for(const std::vector<KindRule>& rules, const Kind& kind,
                                       const Subject& subject);

[[nodiscard]] StatusVerdict judge_by_rule(const KindRule& rule, const Subject& subject);
/// Whether Current depends on such a condition in `status.conditions`.
[[nodiscard]] bool rule_reads_condition(const KindRule& rule, std::string_view type);

}  // namespace keelson::judging
