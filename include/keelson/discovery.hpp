#pragma once
#include <keelson/key.hpp>

#include <string>
#include <vector>

namespace keelson {

/// What a cluster says about one kind at one version.
struct Resource {
  Kind kind;  ///< Its version is a real one, never "*".
  std::string plural;
  std::string singular;
  std::vector<std::string> short_names;
  std::vector<std::string> subresources;
  std::vector<std::string> verbs;
  bool namespaced = false;

  [[nodiscard]] bool has_subresource(std::string_view name) const;
};

}  // namespace keelson
