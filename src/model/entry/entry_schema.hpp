#pragma once
#include <keelson/key.hpp>

#include <string>
#include <vector>

namespace keelson::detail {

struct ApiMessage;

/// How the entries of one watch hold their objects.
struct EntryFormat {
  Kind kind;
  std::vector<std::string> pointers;
  const ApiMessage* message = nullptr;  ///< Of their protobuf. Null if they are JSON.
};

/// What entries share, and need in order to be read. It lasts as long as one of them does.
struct EntrySchema {
  Ref<EntryFormat> format;
  std::string dictionary;  ///< Sample objects that LZ4 refers back to.
  /// If the dictionary is a sibling, its packed labels and owners.
  std::string labels;
  std::string owners;
};

/// Stands in an entry for labels or owners that are the schema's. No packed run is this one byte.
inline constexpr std::string_view same_as_sibling{"\0", 1};

}  // namespace keelson::detail
