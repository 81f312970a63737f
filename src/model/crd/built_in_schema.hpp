#pragma once
#include <keelson/detail/shape.hpp>
#include "model/schema/api_schema.hpp"

/// \file
/// The OpenAPI schemas of Kubernetes' own types, for a definition that embeds them.

namespace keelson::detail {

/// For a form that needs nothing more said of it. Throws for any other.
[[nodiscard]] JsonObject simple_schema(Shape::Form form);

/// Only the keys of lists are required in it, so that a user may give a part, to be merged.
[[nodiscard]] JsonObject message_schema(const ApiMessage& message);
[[nodiscard]] JsonObject field_schema(const ApiField& field);

/// Adds "apiVersion" and "kind".
void add_type_properties(JsonObject& properties);
/// Adds a name to "required", unless it is there.
void require_property(JsonObject& schema, std::string_view name);
[[nodiscard]] bool requires_property(const JsonObject& schema, std::string_view name);

}  // namespace keelson::detail
