#pragma once
#include "model/entry/framing.hpp"
#include "model/entry/scan.hpp"
#include "model/json/json_picker.hpp"
#include "model/schema/api_schema.hpp"

namespace keelson::detail {

/// Picks the parts of an entry out of an object's protobuf, which its framer has validated.
class ProtobufScanner {
 public:
  /// The recipe must outlive this.
  ProtobufScanner(const EntryRecipe& recipe, const ApiMessage& message);

  const Scan& scan(Frame frame);
  /// For the last scan, whose frame must still be valid.
  void extract(EntryParts& parts);

  [[nodiscard]] const ApiMessage& message() const { return *message_; }

 private:
  /// A JSON pointer, followed through the protobuf for as long as it names single messages.
  struct Pointer {
    std::vector<std::uint8_t> path;
    const ApiMessage* holder = nullptr;  ///< Where the path ends.
    const ApiField* field = nullptr;     ///< The one that it names there. Null: any might be.
    JsonPicker rest;                     ///< For the JSON of that field, or else of the holder.
  };
  [[nodiscard]] Pointer resolve(std::string_view pointer) const;
  [[nodiscard]] std::optional<std::string_view> value_at(Pointer& pointer);
  void append_if_own_apply(std::string& out, std::string_view record) const;

  const EntryRecipe* recipe_;
  const ApiMessage* message_;
  std::vector<Pointer> pointers_;
  Scan scan_;
  std::string json_;
  std::string unescaped_;
};

/// A list's item's resourceVersion, in either encoding.
[[nodiscard]] std::string resource_version_of(Frame item);

}  // namespace keelson::detail
