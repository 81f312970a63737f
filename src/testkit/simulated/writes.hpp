#pragma once
#include "testkit/simulated/storage.hpp"

namespace keelson::testkit::simulated {

/// Does what a create, update, patch, apply or delete asks.
[[nodiscard]] Result<HttpResponse> answer_write(Storage& storage, const Resource& resource,
                                                const Call& call, const Form& form);

/// The write that applies a merge patch to `current`.
[[nodiscard]] Write merge_patched(const Stored& current, const Json& patch, Scope scope);

}  // namespace keelson::testkit::simulated
