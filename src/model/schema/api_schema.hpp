#pragma once
#include <keelson/key.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

/// \file
/// What keelson knows of Kubernetes' built-in kinds. The rows are in field_table.cpp, which
/// `./dev schema` writes. No message holds itself, so the table bounds the depth of an object.

namespace keelson::detail {

enum class FieldType : std::uint8_t {
  string,
  bytes,
  boolean,
  int32,
  int64,
  message,
  time,
  micro_time,
  quantity,
  int_or_string,
  raw_json,
  string_list,  ///< A message around a list, which is a bare list in JSON.
};

enum class FieldShape : std::uint8_t { one, list, map };

/// When a field has a member in the JSON. The server puts every plain field on the wire.
enum class Presence : std::uint8_t {
  always,      ///< An absent list, map or `bytes` is null.
  omit_empty,  ///< Unless it is absent, or a zero string, number or bool.
  omit_zero,   ///< Unless it is absent, or a zero time.
  pointer,     ///< Null if it is absent.
  pointer_omit_empty,
  inlined,  ///< Its own members stand in its place.
};

/// What a strategic merge patch does with a list.
enum class PatchStrategy : std::uint8_t { replace, merge };

/// How a server-side apply shares a value among its managers. A list with no keys is `atomic`
/// unless it is a `set`.
enum class Ownership : std::uint8_t { granular, set, atomic };

struct ApiMessage;

/// One of the members by which a server-side apply tells a list's elements apart.
struct ListKey {
  std::string_view name;
  std::string_view default_json;  ///< Empty if it has no default.
};

struct ApiField {
  std::string_view name;  ///< In JSON.
  std::uint8_t number = 0;
  FieldType type{};  ///< Of the field, a list's elements or a map's values.
  FieldShape shape{};
  Presence presence{};
  const ApiMessage* message = nullptr;
  std::span<const ListKey> list_keys;
  const char* patch_key = nullptr;  ///< What pairs a list's elements in a strategic merge patch.
  PatchStrategy patch_strategy{};
  Ownership ownership{};
};

struct ApiMessage {
  /// Every field's number is below this.
  static constexpr std::size_t most_fields = 64;

  constexpr ApiMessage(std::string_view full_name, std::span<const ApiField> rows)
      : name(full_name), fields(rows) {
    for (std::size_t place = 0; place < rows.size(); ++place)
      places.at(rows[place].number) = static_cast<std::uint8_t>(place + 1);
  }

  std::string_view name;                           ///< Such as "core.v1.Pod".
  std::span<const ApiField> fields;                ///< In the order of the JSON.
  std::array<std::uint8_t, most_fields> places{};  ///< Of each number's field, from 1.

  /// Null if the table lacks it.
  [[nodiscard]] const ApiField* numbered(std::uint64_t number) const {
    return number < most_fields && places[number] != 0 ? &fields[places[number] - 1U] : nullptr;
  }
  /// Null if there is none. An inlined message's fields are not looked at.
  [[nodiscard]] const ApiField* field(std::string_view json_name) const;
  /// The same, but they are.
  [[nodiscard]] const ApiField* flat_field(std::string_view json_name) const;
};

struct ApiKind {
  std::string_view group;
  std::string_view version;
  std::string_view name;
  const ApiMessage* message = nullptr;
};

struct GroupKind {
  std::string_view group;
  std::string_view name;
};

/// By name.
[[nodiscard]] std::span<const ApiMessage* const> api_messages();
/// Throws for a name that the table lacks.
[[nodiscard]] const ApiMessage& message_named(std::string_view name);
[[nodiscard]] std::span<const GroupKind> cluster_scoped_kinds();

/// Every built-in kind that can be listed, by group, version and name.
[[nodiscard]] std::span<const ApiKind> api_kinds();
/// Null for a kind that the table lacks.
[[nodiscard]] const ApiMessage* message_of(const Kind& kind);

[[nodiscard]] const ApiMessage& object_meta_message();
[[nodiscard]] const ApiMessage& partial_object_message();
[[nodiscard]] const ApiMessage& status_message();

/// The type that the server's JSON names in a nested message, and its protobuf does not. Null for
/// all but a StatefulSet's claim templates.
[[nodiscard]] const Kind* type_in_json(const ApiField& field);

}  // namespace keelson::detail
