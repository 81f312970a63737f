#pragma once
#include <keelson/detail/shape.hpp>

/// \file
/// The rules that keep a schema true to what its struct reads and writes. Errors are `bad_input`,
/// and name the member's `path`.

namespace keelson::detail {

[[nodiscard]] Error schema_error(const std::string& path, std::string cause);

struct MemberUse {
  const Shape* shape = nullptr;
  bool optional = false;
  bool required = false;
  const Json* initial = nullptr;  ///< What its struct writes for it by default, if anything.
};

/// Gives `schema` the default that the member's initialiser implies. Refuses a member whose struct
/// would write what the schema forbids.
[[nodiscard]] Result<void> settle_default(JsonObject& schema, const MemberUse& use,
                                          const std::string& path);

/// Refuses bounds that nothing meets, and a set of what is no scalar.
[[nodiscard]] Result<void> check_keywords(const JsonObject& schema, const std::string& path);

/// `member` is null in a built-in struct.
[[nodiscard]] Result<void> check_list_key(const JsonObject& schema, const ShapeMember* member,
                                          const std::string& path);

}  // namespace keelson::detail
