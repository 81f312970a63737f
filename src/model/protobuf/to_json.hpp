#pragma once
#include "model/protobuf/members.hpp"

#include <string>

/// \file
/// Writes protobuf that `validate_protobuf` has passed as the JSON that the server would have sent,
/// byte for byte. A field set of `managedFields` that is not JSON becomes null.

namespace keelson::detail {

/// An object, which starts with `kind` and `apiVersion` if `type` is given.
void append_json_object(std::string& out, const ApiMessage& message, std::string_view bytes,
                        const Kind* type = nullptr);

/// The value of a member: a list or an object if the field is one.
void append_json_member(std::string& out, const WireMember& member);

/// One value of `row`'s type: the field's own, or an element of it.
void append_json_value(std::string& out, const ApiField& row, const WireField& value);

/// Whether that value is null.
[[nodiscard]] bool is_json_null(const ApiField& row, const WireField& value);

}  // namespace keelson::detail
