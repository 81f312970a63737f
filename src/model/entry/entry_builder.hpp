#pragma once
#include <keelson/entry.hpp>
#include "model/entry/compressor.hpp"
#include "model/entry/framing.hpp"
#include "model/json/json_picker.hpp"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace keelson::detail {

enum class EventKind : std::uint8_t { added, modified, deleted, bookmark, error, unknown };

/// What one pass over an object or event found. Its views last until the next scan.
struct Scan {
  EventKind event = EventKind::added;
  std::string_view object;  ///< Its JSON.
  std::string_view ns;
  std::string_view name;  ///< Empty if there is no telling which object this is.
  std::string_view uid;
  std::string_view resource_version;
  std::optional<std::string> problem;  ///< Why the object cannot be read.
};

struct EntryRecipe {
  Kind kind;  ///< Filled in where the server leaves it out.
  bool metadata_only = false;
  std::vector<std::string> pointers;
  std::vector<std::string> field_managers;  ///< Whose records of applies to keep.
};

/// Turns the server's bytes into cache entries. Scanning is apart from making, so that a relist
/// pays nothing more for an object that it already has.
class EntryBuilder {
 public:
  explicit EntryBuilder(EntryRecipe recipe);

  const Scan& scan_object(Frame frame);
  const Scan& scan_event(Frame frame);
  /// The entry for the last scan, whose frame must still be valid.
  [[nodiscard]] Ref<Entry> make();

  [[nodiscard]] const Kind& kind() const { return recipe_.kind; }

 private:
  const Scan& scan(JsonPicker& picker, Frame frame);
  void pack_labels();
  void pack_owners();
  void pack_fields();
  void compose_json();
  void append_own_applies();

  EntryRecipe recipe_;
  std::string type_members_;
  JsonPicker object_picker_;
  JsonPicker event_picker_;
  JsonPicker owner_picker_;
  const JsonPicker* picked_ = nullptr;
  Compressor compressor_;
  Scan scan_;

  // Reused from one object to the next.
  std::array<std::string, 5> unescaped_;
  std::vector<std::string_view> parts_;
  std::string json_;
  std::string data_;
};

/// `item` with the `kind` and `apiVersion` that items of a built-in list come without.
[[nodiscard]] std::string with_type(std::string_view item, const Kind& kind, bool metadata_only);

}  // namespace keelson::detail
