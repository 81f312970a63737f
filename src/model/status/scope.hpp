#pragma once
#include <keelson/manifest.hpp>

#include <optional>
#include <set>
#include <string>

namespace keelson::judging {

/// What one watch or list covers.
struct Scope {
  Kind kind;       ///< Its version is "*", unless a manifest is to be matched.
  std::string ns;  ///< Empty: the whole cluster.
  std::optional<StatusSelector> selector;
  auto operator<=>(const Scope&) const = default;

  [[nodiscard]] Scope in(std::string other_ns) const {
    return {kind, std::move(other_ns), selector};
  }
};

/// What is wanted from a scope.
struct Interest {
  std::set<Key> targets;
  bool everything = false;  ///< Any of its objects may be selected, or explain a stall.
  bool selects = false;

  /// Whether there can be no verdict without it.
  [[nodiscard]] bool is_essential() const { return selects || !targets.empty(); }
};

}  // namespace keelson::judging
