#pragma once
#include <keelson/cluster_config.hpp>
#include "net/credentials/issued_credential.hpp"

#include <stop_token>
#include <string>
#include <string_view>

/// \file
/// What is said to a credential plugin and what it answers.

namespace keelson::wire {

/// Errors: `bad_input`.
[[nodiscard]] Result<void> check_plugin(const ExecPlugin& plugin);

/// Whether the plugin is given our standard input, so that a person may be asked something.
[[nodiscard]] bool is_interactive(const ExecPlugin& plugin);

/// The value of KUBERNETES_EXEC_INFO.
[[nodiscard]] std::string exec_info(const ExecPlugin& plugin, const ClusterConfig& cluster,
                                    std::string_view authority_pem);

/// Reads JSON or YAML. Errors: `malformed`. They never quote the output.
[[nodiscard]] Result<IssuedCredential> parse_exec_credential(std::string output,
                                                             std::string_view api_version);

/// Runs the plugin with this `exec_info`. This blocks until it answers or `stop` is requested.
[[nodiscard]] Result<IssuedCredential> run_plugin(const ExecPlugin& plugin, std::string info,
                                                  const std::stop_token& stop);

}  // namespace keelson::wire
