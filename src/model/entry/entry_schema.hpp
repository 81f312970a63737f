#pragma once
#include <string>
#include <vector>

namespace keelson::detail {

/// What the entries of one watch share, and need in order to be read.
struct EntrySchema {
  std::vector<std::string> pointers;
  std::string dictionary;  ///< Sample objects that LZ4 refers back to.
};

}  // namespace keelson::detail
