#pragma once
#include <keelson/json.hpp>

#include <stdexcept>
#include <string_view>
#include <type_traits>
#include "support/catch.hpp"

namespace keelson::test {

/// The value, or a failed test that shows the error.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{"unexpected error: " + result.error().text()};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// The error, or a failed test.
template <class T>
Error error_of(const Result<T>& result) {
  if (result) throw std::runtime_error{"expected an error, but the call succeeded"};
  return result.error();
}

inline Json json(std::string_view text) { return must(parse_json(text)); }

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace keelson::test
