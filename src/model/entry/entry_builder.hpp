#pragma once
#include <keelson/entry.hpp>
#include "model/entry/compressor.hpp"
#include "model/entry/json_scanner.hpp"
#include "model/entry/json_skimmer.hpp"
#include "model/entry/protobuf_scanner.hpp"

namespace keelson::detail {

/// Turns the server's bytes into cache entries, which keep the encoding that they came in. Scanning
/// is apart from making, so that a relist pays nothing more for an object that it already has.
class EntryBuilder {
 public:
  explicit EntryBuilder(EntryRecipe recipe) : recipe_(std::move(recipe)) {}
  EntryBuilder(const EntryBuilder&) = delete;
  EntryBuilder& operator=(const EntryBuilder&) = delete;
  ~EntryBuilder() = default;

  /// `wanted` is the framer's. Some objects that it rules out may be scanned in full all the same.
  const Scan& scan_object(Frame frame, const NamespaceFilter& wanted = {});
  const Scan& scan_event(Frame frame, const NamespaceFilter& wanted = {});
  /// The entry for the last scan, whose frame must still be valid.
  [[nodiscard]] Ref<Entry> make();

  [[nodiscard]] const Kind& kind() const { return recipe_.kind; }

 private:
  JsonScanner& json_scanner();
  ProtobufScanner& protobuf_scanner(const ApiMessage& message);

  EntryRecipe recipe_;
  std::optional<JsonScanner> json_;
  std::optional<ProtobufScanner> protobuf_;
  std::optional<JsonSkimmer> object_skimmer_;
  std::optional<JsonSkimmer> event_skimmer_;
  const Scan* scan_ = nullptr;
  const ApiMessage* scanned_message_ = nullptr;  // Null after a scan of JSON.
  std::optional<Compressor> compressor_;         // For the encoding of the last entry.
};

}  // namespace keelson::detail
