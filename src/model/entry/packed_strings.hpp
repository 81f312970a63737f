#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// \file
/// A run of optional strings, each after its length + 1 in base 128; 0 stands for an absent one.

namespace keelson::detail {

inline void pack_string(std::string& run, std::optional<std::string_view> text) {
  std::size_t length = text ? text->size() + 1 : 0;
  for (; length >= 128; length >>= 7U) run += static_cast<char>(length | 128U);
  run += static_cast<char>(length);
  if (text) run += *text;
}

/// Takes the first string off `run`.
inline std::optional<std::string_view> unpack_string(std::string_view& run) {
  std::size_t length = 0;
  for (unsigned shift = 0; !run.empty(); shift += 7) {
    const std::size_t byte = static_cast<unsigned char>(run.front());
    run.remove_prefix(1);
    length |= (byte & 127U) << shift;
    if (byte < 128) break;
  }
  if (length == 0) return std::nullopt;
  const std::string_view text = run.substr(0, length - 1);
  run.remove_prefix(text.size());
  return text;
}

}  // namespace keelson::detail
