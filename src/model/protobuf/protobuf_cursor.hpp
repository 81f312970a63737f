#pragma once
#include <keelson/detail/cursor.hpp>
#include "model/schema/api_schema.hpp"

namespace keelson::detail {

/// Has `read` fill `out` from an object that `validate_protobuf` has passed, as it would from the
/// object's JSON, which is never written. False means only that the JSON must be asked.
[[nodiscard]] bool read_protobuf(const ApiMessage& message, std::string_view bytes,
                                 const Kind& type, void* out, ValueReader read);

}  // namespace keelson::detail
