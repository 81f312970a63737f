#pragma once
#include <keelson/result.hpp>

#include <functional>
#include <string>
#include <vector>

namespace keelson::app {

/// Objects as kubectl's command line names them, before the cluster has been asked about the type.
struct NamedResource {
  std::string type;
  std::string name;  ///< Empty: those that the selector chooses.
  bool operator==(const NamedResource&) const = default;
};

struct ResourceWords {
  std::vector<std::string> paths;
  std::vector<NamedResource> resources;
};

/// Sorts a command's positional words into paths, `TYPE/NAME`, `TYPE NAME...` and, when
/// `selecting`, `TYPE[,TYPE]`. Errors: `bad_input`.
[[nodiscard]] Result<ResourceWords> sort_words(
    const std::vector<std::string>& words, bool selecting,
    const std::function<bool(const std::string&)>& exists);

}  // namespace keelson::app
