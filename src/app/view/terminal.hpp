#pragma once
#include <keelson/result.hpp>

#include <optional>
#include <string_view>
#include "model/base/columns.hpp"

namespace keelson::app {

/// The terminal on standard output, if there is one that can move its cursor. NO_COLOR is obeyed.
[[nodiscard]] std::optional<detail::Screen> output_screen();

/// Writes to standard output and flushes it. Errors: `failed`, as on a full disk.
[[nodiscard]] Result<void> print_result(std::string_view text);

}  // namespace keelson::app
