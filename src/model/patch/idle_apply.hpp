#pragma once
#include <keelson/json.hpp>

#include <string_view>

namespace keelson::detail {

struct ApplyScope {
  std::string_view field_manager;
  std::string_view subresource;
  bool status_is_apart = false;  ///< The kind has a status subresource.
};

/// The one of `records`, an object's `managedFields`, that holds this scope's applies, or null.
[[nodiscard]] const Json* apply_record(const Json& records, const ApplyScope& scope);

/// Whether a server-side apply of `wanted` is certain to leave `live` as it is: every wanted value
/// is there, and the wanted fields are exactly those the manager owns, so none would be released.
/// `records` is the object's `managedFields`. When unsure, it says no.
[[nodiscard]] bool apply_is_idle(Json wanted, const Json& live, const Json& records,
                                 const ApplyScope& scope);

}  // namespace keelson::detail
