#pragma once
#include <keelson/json.hpp>

#include <cstdint>

namespace keelson::judging {

enum class HelmHook : std::uint8_t {
  none,
  test,  ///< `helm test` runs it.
  other
};

[[nodiscard]] HelmHook helm_hook_of(const Json& manifest);

}  // namespace keelson::judging
