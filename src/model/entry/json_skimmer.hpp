#pragma once
#include "model/entry/scan.hpp"
#include "model/json/json_picker.hpp"

#include <array>

namespace keelson::detail {

/// Reads no further into an object's JSON than it takes to tell that it is not wanted.
class JsonSkimmer {
 public:
  enum class Of : std::uint8_t { objects, events };
  explicit JsonSkimmer(Of what);

  /// Null if it is wanted, or if that takes a full scan to tell. It lasts until the next call.
  [[nodiscard]] const Scan* unwanted(std::string_view text, const NamespaceFilter& wanted);

 private:
  enum Part : std::uint8_t { ns, name, uid, version, type, part_count };

  Of of_;
  JsonPicker picker_;
  std::array<std::string, part_count> scratch_;
  Scan scan_;
};

}  // namespace keelson::detail
