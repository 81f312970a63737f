#pragma once
#include "model/entry/framing.hpp"
#include "model/entry/scan.hpp"
#include "model/json/json_picker.hpp"

#include <array>

namespace keelson::detail {

/// Validates an object's JSON, and picks out the parts of its entry.
class JsonScanner {
 public:
  /// The recipe must outlive this.
  explicit JsonScanner(const EntryRecipe& recipe);

  const Scan& scan_object(Frame frame) { return scan(object_picker_, frame); }
  const Scan& scan_event(Frame frame);
  /// For the last scan, whose frame must still be valid.
  void extract(EntryParts& parts);

 private:
  const Scan& scan(JsonPicker& picker, Frame frame);
  void pack_labels(std::string& out);
  void pack_owners(std::string& out);
  void pack_fields(std::string& out);
  void append_object(std::string& out) const;
  void append_own_applies(std::string& out);

  const EntryRecipe* recipe_;
  std::string type_members_;
  JsonPicker object_picker_;
  JsonPicker event_picker_;
  JsonPicker owner_picker_;
  const JsonPicker* picked_ = nullptr;
  Scan scan_;

  // Reused from one object to the next.
  std::array<std::string, 5> unescaped_;
  std::vector<std::string_view> parts_;
};

/// A list's item as JSON, with the `kind` and `apiVersion` that items of a built-in list come
/// without.
[[nodiscard]] std::string with_type(Frame frame, const Kind& kind, bool metadata_only);

}  // namespace keelson::detail
