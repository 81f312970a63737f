#pragma once
#include <keelson/quantity.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <variant>

/// \file
/// Types of member that the built-in kinds share.

namespace keelson {

/// A port's number or name; a count or a percentage.
using IntOrString = std::variant<std::int32_t, std::string>;
template <>
struct Codec<IntOrString> {
  static Json encode(const IntOrString& value);
  static Result<void> decode(const Json& json, IntOrString& out);
};

/// Amounts by resource name, such as "cpu" and "memory".
using ResourceList = std::map<std::string, Quantity, std::less<>>;

using BytesMap = std::map<std::string, Bytes, std::less<>>;

}  // namespace keelson
