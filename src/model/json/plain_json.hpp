#pragma once
#include <cstddef>
#include <string_view>

namespace keelson::detail {

/// The length of the valid JSON value that `text` starts with, if it is plain, as nearly all that
/// an API server sends is: no white space, only ASCII, only integers, and under 64 levels deep.
/// Otherwise 0, which says nothing about validity: a full parser must decide.
[[nodiscard]] std::size_t plain_value_length(std::string_view text);

/// The length, quotes included, of the string that `text` starts with, if it is ASCII with no
/// escapes. Otherwise 0.
[[nodiscard]] std::size_t simple_string_length(std::string_view text);

}  // namespace keelson::detail
