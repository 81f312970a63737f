#pragma once
#include <cstddef>

/// Bounds on what is read. An object beyond them is reported and skipped; a file is refused.
namespace keelson::limits {

/// One object or watch event on the wire. A legal 3 MiB object can grow sixfold through escapes.
inline constexpr std::size_t object_bytes = std::size_t{32} << 20U;

/// Levels of nesting in one JSON document. Decoding recurses, so this bounds the stack it needs.
inline constexpr std::size_t json_depth = 4096;

/// One file or stream of YAML or JSON documents.
inline constexpr std::size_t yaml_bytes = std::size_t{64} << 20U;

/// Levels of nesting in one YAML document, aliases expanded. Scanning slows down with depth.
inline constexpr std::size_t yaml_depth = 1000;

/// The memory that anchors and aliases may add to one file or stream.
inline constexpr std::size_t yaml_alias_bytes = std::size_t{64} << 20U;

}  // namespace keelson::limits
