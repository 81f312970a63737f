#pragma once
#include <cstddef>
#include <optional>
#include <string_view>

namespace keelson::app {

/// The first line of TOML on which brackets nest, or a dotted key goes, beyond
/// `limits::config_depth`. toml++ does not bound keys, and a long one overflows its stack.
[[nodiscard]] std::optional<std::size_t> first_too_deep_line(std::string_view toml);

}  // namespace keelson::app
