#pragma once
#include <keelson/json.hpp>

#include <string>
#include <string_view>

/// What scalars mean to kubectl, whose YAML is version 1.1 passed through JSON.
namespace keelson::yaml {

/// The value of a scalar with neither quotes nor a tag. It may be an infinity or NaN.
[[nodiscard]] Json plain_scalar(std::string_view text);

/// The value of a scalar with a tag, given in full. An unknown tag leaves a string.
[[nodiscard]] Result<Json> tagged_scalar(std::string_view tag, std::string_view text);

/// The member name that a mapping's key becomes.
[[nodiscard]] Result<std::string> member_name(const Json& key);

}  // namespace keelson::yaml
