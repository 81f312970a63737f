#pragma once
#include "operator/settings.hpp"

namespace keelson::program {

[[nodiscard]] inline std::string default_image(const Operator& program) {
  return program.name + ":dev";
}

/// In an order in which they can be applied. Errors: those of `assemble`.
[[nodiscard]] Result<std::vector<Json>> manifests_for(const Operator& program,
                                                      const Settings& settings);

}  // namespace keelson::program
