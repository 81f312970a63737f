#pragma once
#include "operator/names.hpp"
#include "operator/settings.hpp"

namespace keelson::program {

/// Has the manager serve the operator's admission and conversion webhooks, if it has any, and keep
/// their certificate. Errors: `bad_input` for a hook that could not be registered.
[[nodiscard]] Result<void> add_webhooks(Manager& manager, const Operator& program,
                                        const Settings& settings);

}  // namespace keelson::program
