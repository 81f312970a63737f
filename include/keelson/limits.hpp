#pragma once
#include <cstddef>

/// Bounds on what is read from a cluster. An object beyond them is reported and skipped.
namespace keelson::limits {

/// One object or watch event on the wire. A legal 3 MiB object can grow sixfold through escapes.
inline constexpr std::size_t object_bytes = std::size_t{32} << 20U;

/// Levels of nesting in one JSON document. Decoding recurses, so this bounds the stack it needs.
inline constexpr std::size_t json_depth = 4096;

}  // namespace keelson::limits
