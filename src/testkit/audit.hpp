#pragma once
#include <keelson/testkit/control_plane.hpp>

namespace keelson::testkit {

/// Records who asked for what, but no bodies and none of the server's requests to itself.
inline constexpr std::string_view audit_policy = R"(apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: ["system:apiserver"]}
- {level: Metadata}
)";

/// One entry a request. A last line that is still being written is left out.
[[nodiscard]] std::vector<AuditEntry> read_audit_log(const std::filesystem::path& file);

}  // namespace keelson::testkit
