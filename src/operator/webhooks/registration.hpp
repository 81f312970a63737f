#pragma once
#include "operator/names.hpp"
#include "operator/settings.hpp"

/// \file
/// What tells the API server of an operator's webhooks.

namespace keelson::program {

[[nodiscard]] bool has_webhooks(const Operator& program);

/// The objects that name its webhooks, and so must trust its certificate.
[[nodiscard]] std::vector<ObjectRef> webhook_callers(const Operator& program, const Names& names);

/// `crd` must be sound.
[[nodiscard]] Json definition_with_conversion(const AnyCrd& crd, const Names& names,
                                              const Settings& settings);

/// The Service, what cert-manager needs if it is used, and the configurations. `manager` is the
/// assembled operator.
[[nodiscard]] std::vector<Json> webhook_objects(const Operator& program, const Settings& settings,
                                                const Manager& manager);

}  // namespace keelson::program
