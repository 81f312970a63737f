#pragma once
#include <string>
#include "actors/admin/actors_report.hpp"

namespace keelson::app {

/// What `keelson top` shows, as plain lines that are safe for a terminal.
[[nodiscard]] std::string top_view(const detail::ActorsReport& report);

}  // namespace keelson::app
