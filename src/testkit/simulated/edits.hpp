#pragma once
#include <keelson/json.hpp>

namespace keelson::testkit::simulated {

/// Runs the add, replace, remove and test operations of RFC 6902. Errors: 422.
[[nodiscard]] Result<void> run_json_patch(Json& target, const Json& operations);

/// Merges `wanted` in, removes what this manager applied before and no longer does, and notes what
/// it now owns in managedFields.
void server_side_apply(Json& target, const Json& wanted, std::string_view manager,
                       std::string_view subresource);

}  // namespace keelson::testkit::simulated
