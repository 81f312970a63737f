#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace keelson {

// NOLINTNEXTLINE(readability-identifier-naming): the enumerators are the wire names.
enum class SelectorOperator : std::uint8_t { In, NotIn, Exists, DoesNotExist };
BOOST_DESCRIBE_ENUM(SelectorOperator, In, NotIn, Exists, DoesNotExist)

struct SelectorRequirement {
  std::string key;
  SelectorOperator operator_ = SelectorOperator::In;
  std::vector<std::string> values;
  bool operator==(const SelectorRequirement&) const = default;
};
BOOST_DESCRIBE_STRUCT(SelectorRequirement, (), (key, operator_, values))

/// Chooses objects by label, as in a Deployment's spec. An empty selector matches everything.
struct LabelSelector {
  Labels match_labels;
  std::vector<SelectorRequirement> match_expressions;

  /// Reads kubectl's form: "app=web,tier in (a,b),!canary". Errors: `bad_input`.
  [[nodiscard]] static Result<LabelSelector> parse(std::string_view text);
  /// kubectl's form, as lists and watches take it.
  [[nodiscard]] std::string text() const;

  using Lookup = std::function<std::optional<std::string_view>(std::string_view key)>;
  [[nodiscard]] bool matches(const Lookup& label) const;
  [[nodiscard]] bool matches(const Labels& labels) const;
  bool operator==(const LabelSelector&) const = default;
};
BOOST_DESCRIBE_STRUCT(LabelSelector, (), (match_labels, match_expressions))

[[nodiscard]] bool is_label_key(std::string_view text);
[[nodiscard]] bool is_label_value(std::string_view text);

/// The field selector for just the object with this name, whatever characters it holds.
[[nodiscard]] std::string name_selector(std::string_view name);

}  // namespace keelson
