#pragma once
#include <keelson/json.hpp>
#include "model/patch/idle_apply.hpp"

#include <optional>
#include <string>
#include <vector>

/// \file
/// Rules for writes that are made from less than the whole object.

namespace keelson::detail {

/// What a metadata-only read of `object` gives.
[[nodiscard]] Json type_and_metadata(const Json& object);

/// Whether `body` has nothing but a type and metadata that came from the server.
[[nodiscard]] bool is_bare_metadata(const Json& body);

/// A top-level field of `stored` that replacing it with bare metadata would erase.
[[nodiscard]] std::optional<std::string> field_erased_by_put(const Json& stored,
                                                             const ApplyScope& scope);

/// A top-level field that a metadata-only read left blank in `wanted`, and that applying it would
/// withdraw, or overwrite with a struct's defaults. `blank` is the JSON of an untouched struct, and
/// `stored` has the object's `managedFields`.
[[nodiscard]] std::optional<std::string> field_harmed_by_apply(const Json& wanted,
                                                               const Json& blank,
                                                               const Json& stored,
                                                               const ApplyScope& scope);

/// Takes out of `body` each empty string, list or map that the server's `refusal` names, if it is
/// there only because a plain member was cleared: it is in `zeros` and not in `edited`. Says
/// whether there was any. A refused 0 or false stays, since it is a value in its own right.
[[nodiscard]] bool drop_refused_empties(Json& body, const Error& refusal, const Json& edited,
                                        const Json& zeros);

}  // namespace keelson::detail
