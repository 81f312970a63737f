#pragma once
#include <keelson/manager.hpp>
#include "cloud/compute.hpp"

namespace keelson::loops::annotator {

inline constexpr std::string_view loop_name = "node-annotator";

/// Copies each VM's id and labels to its Node, when the Node appears and when it reboots.
Controller install(Manager& manager, ControllerOptions options, cloud::Compute compute);

}  // namespace keelson::loops::annotator
