#pragma once
#include <keelson/entry.hpp>

#include <functional>
#include <string>
#include <vector>

namespace keelson {

/// Decides whether a change is worth a reconcile. It runs on the controller's strand and must not
/// block. An empty one accepts everything.
struct Predicate {
  std::function<bool(const Change&)> test;
  /// The JSON pointers that `test` reads through `Entry::field`; they are added to the watch.
  std::vector<std::string> pointers;
};

/// These three also accept every creation and deletion, and the start of a deletion.
[[nodiscard]] Predicate generation_changed();
[[nodiscard]] Predicate labels_changed();
[[nodiscard]] Predicate field_changed(std::string pointer);

/// Accepts changes to objects whose field has this value, before or after.
[[nodiscard]] Predicate field_is(std::string pointer, std::string value);

[[nodiscard]] Predicate operator||(Predicate left, Predicate right);
[[nodiscard]] Predicate operator&&(Predicate left, Predicate right);

/// Names the keys to reconcile when another object changes. It is asked about the version before
/// and the version after, on the controller's strand, and must not block.
using Mapper = std::function<std::vector<Key>(const Entry&)>;

}  // namespace keelson
