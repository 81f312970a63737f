#pragma once
#include <keelson/json.hpp>
#include <keelson/key.hpp>

#include <vector>

namespace keelson::app::types {

struct KindSchema {
  Kind kind;
  std::string plural;
  bool cluster_scoped = false;
  Json schema;  ///< OpenAPI. What it does not pin down becomes `Json`.
};

/// The enums and structs of these kinds, each after those that it holds, for one C++ namespace.
[[nodiscard]] std::string structs_for(const std::vector<KindSchema>& kinds);

}  // namespace keelson::app::types
