#pragma once
#include <keelson/client.hpp>

#include <functional>
#include "app/cli/command.hpp"

namespace keelson::app {

/// Runs `work` to its end on this thread, with a client for the cluster that the flags name. If
/// there is an `on_signal`, SIGINT and SIGTERM call it and cancel the work.
[[nodiscard]] Result<void> with_client(const ClusterChoice& choice, ClientOptions options,
                                       std::function<Task<Result<void>>(Client)> work,
                                       std::function<void(int)> on_signal = {});

}  // namespace keelson::app
