#pragma once
#include <keelson/json.hpp>

#include <cstdint>
#include <string>

namespace keelson::loops::overrides {

/// Tells ResourceOverride and its snapshots from ClusterResourceOverride and its.
enum class Scope : std::uint8_t { namespaced, cluster };

/// The text that Fleet hashes: `spec` as Go writes it after reading it into Fleet's types.
[[nodiscard]] std::string hashed_text(Scope scope, const Json& spec);

/// What a snapshot holds in `spec.overrideHash`: the base64 of the hexadecimal SHA-256.
[[nodiscard]] std::string stored_hash(Scope scope, const Json& spec);

}  // namespace keelson::loops::overrides
