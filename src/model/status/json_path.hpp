#pragma once
#include <keelson/json.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace keelson::judging {

/// A path to fields, for rules and for `--for=jsonpath`: one expression in kubectl's JSONPath,
/// whose braces and first dot may be left out, or a JSON pointer.
class JsonPath {
 public:
  /// Errors: `bad_input`, with the column.
  [[nodiscard]] static Result<JsonPath> parse(std::string_view text);

  /// The values that it leads to, less those that are null.
  [[nodiscard]] std::vector<const Json*> find(const Json& root) const;
  /// The same path as a JSON pointer, if it is only a series of names.
  [[nodiscard]] std::optional<std::string> as_pointer() const;

  /// `.name` or `['a','b']`. Of a list, a name is an index, from the end if it is negative.
  struct Members {
    std::vector<std::string> names;
  };
  /// `.*` or `[*]`.
  struct Children {};
  /// `..`: the value, and all within it.
  struct Descendants {};
  /// `[from:to:stride]`.
  struct Slice {
    std::optional<std::int64_t> from;
    std::optional<std::int64_t> to;
    std::int64_t stride = 1;
  };
  struct Filter;
  using Step = std::variant<Members, Children, Descendants, Slice, Filter>;
  enum class Comparison : std::uint8_t { exists, equal, unequal, less, at_most, more, at_least };
  /// `[?(@.path == value)]`.
  struct Filter {
    std::vector<Members> path;
    Comparison comparison = Comparison::exists;
    std::variant<Json, std::vector<Members>> other;  ///< A literal, or a second path.
  };

 private:
  std::vector<Step> steps_;
};

/// A string as it is, and any other value as JSON.
[[nodiscard]] std::string plain_text(const Json& value);

/// Equality in which 2 and "2" are the same, and so are true, "true" and "True".
[[nodiscard]] bool same_meaning(const Json& left, const Json& right);

}  // namespace keelson::judging
