#pragma once
#include <keelson/result.hpp>
#include "model/schema/api_schema.hpp"

namespace keelson::detail {

enum class UnknownFields : std::uint8_t { refuse, skip };

/// Whether `bytes` are a message that can be given as JSON with nothing lost. It takes time in
/// proportion to their length. What the server never sends is refused, even if protobuf allows it:
/// fields out of order or repeated, packed numbers, and a map's keys out of order.
///
/// The field sets in `managedFields`, which are most of an object and are seldom read, are not
/// parsed here but when they are given as JSON.
///
/// Errors: `malformed`, naming the message and the field's number.
[[nodiscard]] Result<void> validate_protobuf(const ApiMessage& message, std::string_view bytes,
                                             UnknownFields unknown = UnknownFields::refuse);

/// Whether `text` is one JSON value, that can be nested in any message.
[[nodiscard]] bool is_embeddable_json(std::string_view text);

}  // namespace keelson::detail
