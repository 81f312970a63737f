#pragma once
#include <keelson/json.hpp>
#include <keelson/limits.hpp>

#include <yaml.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace keelson::yaml {

/// Turns libyaml's events into values, one document after another. It does not recurse, and it
/// holds the whole stream to the limits on values, depth and aliases.
class Builder {
 public:
  /// Takes a scalar, an alias, or the start or end of a mapping or sequence.
  [[nodiscard]] Result<void> add(const yaml_event_t& event);
  /// Counts values of the same stream that were read another way.
  [[nodiscard]] Result<void> count_values(std::size_t more);
  [[nodiscard]] std::size_t values_left() const {
    return limits::yaml_values - std::min(values_, limits::yaml_values);
  }
  /// The document that has just ended. Its anchors are forgotten.
  [[nodiscard]] Json finish();

 private:
  struct Node {
    Json value;
    std::size_t bytes = sizeof(Json);  ///< Roughly what a copy costs.
    std::size_t depth = 0;
    bool merge_key = false;
  };
  /// A mapping or sequence whose end has not come yet.
  struct Open {
    Node node;
    std::string anchor;
    std::optional<std::string> key;  ///< Set while a mapping waits for a value.
    bool merging = false;
    std::size_t brackets = 0;  ///< How many of it and those around it are in flow style.
  };

  Result<void> add_scalar(const yaml_event_t& event);
  Result<void> add_alias(const std::string& anchor);
  Result<void> open(Json empty, std::string anchor, bool bracketed);
  Result<void> close();
  Result<void> place(Node node, const std::string& anchor);
  Result<void> charge_copy(const Node& node);

  std::vector<Open> open_;
  std::map<std::string, Node> anchors_;
  std::size_t values_ = 0;
  std::size_t copied_bytes_ = 0;
  Json root_;
};

}  // namespace keelson::yaml
