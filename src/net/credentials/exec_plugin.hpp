#pragma once
#include <keelson/cluster_config.hpp>
#include <keelson/time.hpp>

#include <optional>
#include <string>
#include <string_view>

/// \file
/// What is said to a credential plugin and what it answers. Nothing here runs one.

namespace keelson::wire {

struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<WallTime> expiry;
};

/// Errors: `bad_input`.
[[nodiscard]] Result<void> check_plugin(const ExecPlugin& plugin);

/// The value of KUBERNETES_EXEC_INFO.
[[nodiscard]] std::string exec_info(const ExecPlugin& plugin, const ClusterConfig& cluster,
                                    std::string_view authority_pem);

/// Errors: `malformed`. They never quote the output.
[[nodiscard]] Result<ExecCredential> parse_exec_credential(std::string output,
                                                           std::string_view api_version);

}  // namespace keelson::wire
