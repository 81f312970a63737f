#pragma once
#include <keelson/key.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::detail {

enum class EventKind : std::uint8_t { added, modified, deleted, bookmark, error, unknown };

/// From an event's `type`.
[[nodiscard]] inline EventKind event_kind(std::string_view type) {
  if (type == "MODIFIED") return EventKind::modified;
  if (type == "ADDED") return EventKind::added;
  if (type == "DELETED") return EventKind::deleted;
  if (type == "BOOKMARK") return EventKind::bookmark;
  if (type == "ERROR") return EventKind::error;
  return EventKind::unknown;
}

/// Says whether the objects of a namespace are wanted. Null: all are.
using NamespaceFilter = std::function<bool(std::string_view ns)>;

/// What one pass over an object or event found. Its views last until the next scan.
struct Scan {
  EventKind event = EventKind::added;
  std::string_view object;  ///< As it came. A bookmark's and an error's are always JSON.
  std::string_view ns;
  std::string_view name;  ///< Empty if there is no telling which object this is.
  std::string_view uid;
  std::string_view resource_version;
  std::optional<std::string> problem;  ///< Why the object cannot be read.
  bool unwanted = false;  ///< Then only its metadata has been read, and no entry can be made of it.
};

struct EntryRecipe {
  Kind kind;  ///< Filled in where the server leaves it out.
  bool metadata_only = false;
  std::vector<std::string> pointers;
  std::vector<std::string> field_managers;  ///< Whose records of applies to keep.
};

/// The rest of what an entry is made from. A scanner appends to the strings.
struct EntryParts {
  std::int64_t generation = 0;
  bool deleting = false;
  std::string labels;   ///< Packed: each key, and its value.
  std::string owners;   ///< Packed: the members of each `OwnerView`.
  std::string fields;   ///< Packed: the value at each of the recipe's pointers.
  std::string object;   ///< Less `managedFields`.
  std::string applies;  ///< The recipe's field managers' records, as a JSON list, if there are any.
};

}  // namespace keelson::detail
