#pragma once
#include <keelson/manifest.hpp>

namespace keelson::app::types {

struct HeaderOptions {
  std::string version;        ///< Empty: the one that each definition stores.
  std::string cpp_namespace;  ///< Empty: one for each group and version.
};

/// A C++ header with a struct for the kind of each CustomResourceDefinition. An object that fits
/// the schema is written back as it was read, but for nulls.
///
/// Errors: `bad_input`, naming the definition's origin.
[[nodiscard]] Result<std::string> header_for(const std::vector<Manifest>& definitions,
                                             const HeaderOptions& options);

}  // namespace keelson::app::types
