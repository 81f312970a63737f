#pragma once
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace keelson::detail {

/// Versions of one resource in one cluster are ordered if they are decimal, and otherwise opaque.
inline std::optional<std::uint64_t> version_number(std::string_view version) {
  std::uint64_t number = 0;
  const auto read = std::from_chars(version.data(), version.data() + version.size(), number);
  if (read.ec != std::errc{} || read.ptr != version.data() + version.size()) return std::nullopt;
  return number;
}

/// Whether `left` is known to come before `right`.
inline bool version_precedes(std::string_view left, std::string_view right) {
  const auto first = version_number(left);
  const auto second = version_number(right);
  return first && second && *first < *second;
}

}  // namespace keelson::detail
