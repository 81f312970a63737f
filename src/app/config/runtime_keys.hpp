#pragma once
#include <deque>
#include "app/config/configuration.hpp"

namespace keelson::app {

/// The tables `runtime`, `http`, `election` and `log`, bound to `settings`.
[[nodiscard]] std::deque<Keys> runtime_keys(RuntimeSettings& settings);

/// The rule that spans the keys of `[election]`.
[[nodiscard]] Result<void> check_election_timing(const ElectionOptions& election, const Keys& keys);
[[nodiscard]] Result<void> check_secure_metrics(const RuntimeSettings& settings, const Keys& http);

}  // namespace keelson::app
