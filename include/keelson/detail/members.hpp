#pragma once
#include <keelson/detail/cursor.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// \file
/// The part of a described struct's codec that does not depend on its type. A struct adds only
/// tables, so a program compiles little for each. Each table has a row for every described member.

namespace keelson::detail {

/// Which plain members are written although they are zero, false or empty.
enum class Zeros : std::uint8_t { none, numbers_and_bools, all };

/// Gives the JSON name that a struct's `json_names` has for a member, or nothing.
using NameLookup = std::string_view (*)(std::string_view member);

struct DeclaredMember {
  const char* name;
  MemberAddress address;
  NameLookup owners_names;  ///< Those of the struct or base that declares it.
  bool inherited;
};

struct NamedMember {
  std::string name;  ///< In JSON.
  MemberAddress address;
  std::size_t row;
};

/// An inherited member is left out if a later one has its JSON name, so a struct that adds a member
/// to a built-in one keeps it when the built-in one gains the same.
[[nodiscard]] std::vector<NamedMember> name_members(std::span<const DeclaredMember> declared,
                                                    NameLookup own_names);

[[nodiscard]] std::vector<MemberReader> member_readers(std::span<const NamedMember> members,
                                                       std::span<const ValueReader> readers);

/// Gives the first error, and still reads every member that it can.
[[nodiscard]] Result<void> decode_members(std::span<const NamedMember> members,
                                          std::span<const TreeDecoder> decoders, const Json& json,
                                          void* out);

struct ValueWriter {
  Json (*write)(const void* value, Zeros zeros);
  /// Null for a type that says so by writing null.
  bool (*is_unset)(const void* value, const Json& json);
  bool described;
};

class StructWriter {
 public:
  /// `blank` is a default-constructed struct, or null if there can be none.
  StructWriter(std::span<const NamedMember> members, std::span<const ValueWriter> writers,
               const void* blank);

  void write(const void* object, Zeros zeros, JsonObject& out) const;

 private:
  std::span<const NamedMember> members_;
  std::span<const ValueWriter> writers_;
  std::vector<bool> unset_by_default_;  // By row.
};

}  // namespace keelson::detail
