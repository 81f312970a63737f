#pragma once
#include <keelson/task.hpp>
#include <keelson/time.hpp>
#include "loops/node_certificate_approver/serving_rules.hpp"

namespace keelson::loops::node_approver {

/// Looks names up with the system's resolver, within `timeout` for them all. A name that does not
/// exist has no addresses; any other failure is an error, since asking again may help.
[[nodiscard]] Task<Result<std::vector<Resolution>>> resolve_all(std::vector<std::string> names,
                                                                Duration timeout);

}  // namespace keelson::loops::node_approver
