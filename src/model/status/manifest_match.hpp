#pragma once
#include <keelson/json.hpp>

#include <optional>
#include <string>

namespace keelson::judging {

/// The first field that `manifest` sets and `live` does not hold, in words. What the server adds,
/// drops or respells is no difference. A Secret's values are never quoted.
[[nodiscard]] std::optional<std::string> first_difference(const Json& manifest, const Json& live);

}  // namespace keelson::judging
