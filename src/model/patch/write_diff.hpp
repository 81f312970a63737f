#pragma once
#include <keelson/json.hpp>
#include <keelson/key.hpp>

#include <string>

namespace keelson::detail {

/// What a write changes, for a person: `~ /spec/replicas: 1 -> 3; + /metadata/labels/a: "b"`.
/// A Secret's values are never shown. `before` is null for an object that is new.
[[nodiscard]] std::string describe_write(const Kind& kind, Json before, Json after);

}  // namespace keelson::detail
