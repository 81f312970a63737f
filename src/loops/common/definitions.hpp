#pragma once
#include <keelson/json.hpp>

#include <string_view>
#include <vector>

namespace keelson::loops {

/// CustomResourceDefinitions for the kinds that a loop needs, for clusters without the project that
/// defines them. They check only what the loop relies on, and keep every other field.
[[nodiscard]] std::vector<Json> definitions_for(std::string_view loop);

}  // namespace keelson::loops
