#pragma once
#include <chrono>
#include <cstddef>

/// Every bound on what is read. An object beyond them is reported and skipped; anything else is
/// refused with an error that gives the limit. docs/limits.md says what each refusal looks like.
namespace keelson::limits {

namespace detail {
inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
}  // namespace detail

// What servers send.

/// One object or watch event on the wire. A legal 3 MiB object can grow sixfold through escapes.
inline constexpr std::size_t object_bytes = 32 * detail::mib;
/// Levels of nesting in one JSON document. Decoding recurses, so this bounds the stack it needs.
inline constexpr std::size_t json_depth = 4096;
/// A list, less its items.
inline constexpr std::size_t list_envelope_bytes = detail::mib;
/// The status line and headers of a reply.
inline constexpr std::size_t reply_header_bytes = 64 * detail::kib;
/// A reply that is read whole, once inflated.
inline constexpr std::size_t reply_bytes = 64 * detail::mib;
/// What is read of the refusal of a list or watch.
inline constexpr std::size_t refusal_bytes = detail::mib;
/// One line of a log that is followed.
inline constexpr std::size_t log_line_bytes = detail::mib;
/// One message of an exec, attach or port-forward.
inline constexpr std::size_t websocket_message_bytes = 16 * detail::mib;
/// A reply from one of Google's services or a remote signer, once inflated.
inline constexpr std::size_t cloud_reply_bytes = 16 * detail::mib;
/// A reply from EC2's metadata service.
inline constexpr std::size_t ec2_reply_bytes = 64 * detail::kib;

// Files and programs.

/// One file or stream of YAML or JSON documents.
inline constexpr std::size_t yaml_bytes = 64 * detail::mib;
/// Its keys, scalars, lists and mappings. Time and memory follow this number, not the size.
inline constexpr std::size_t yaml_values = 4'000'000;
/// Its documents, empty ones included.
inline constexpr std::size_t yaml_documents = 250'000;
/// Levels of nesting in one YAML document, aliases expanded.
inline constexpr std::size_t yaml_depth = 1000;
/// Those of them that are written with brackets. Each makes everything inside slower to scan.
inline constexpr std::size_t yaml_bracket_depth = 100;
/// What anchors, aliases and merge keys may copy in one file or stream.
inline constexpr std::size_t yaml_alias_bytes = 64 * detail::mib;
/// A kubeconfig, token, key, certificate bundle or file of status rules.
inline constexpr std::size_t file_bytes = 16 * detail::mib;
/// A TOML configuration or a gce.conf.
inline constexpr std::size_t config_bytes = detail::mib;
/// Levels of brackets in a TOML value, and parts of a dotted key.
inline constexpr std::size_t config_depth = 16;
/// What a credential plugin prints.
inline constexpr std::size_t plugin_output_bytes = detail::mib;

// Single values.

/// A label selector in kubectl's form.
inline constexpr std::size_t selector_bytes = 64 * detail::kib;
inline constexpr std::size_t quantity_bytes = detail::kib;
/// The PEM text of a certificate request, with any attestation.
inline constexpr std::size_t certificate_request_bytes = 64 * detail::kib;

// Our own HTTP ports: the defaults of `HttpServerOptions`, and where a port differs from them.

inline constexpr std::size_t request_header_bytes = 32 * detail::kib;
inline constexpr std::size_t request_body_bytes = detail::mib;
/// The bodies of all the requests that one port holds at once.
inline constexpr std::size_t held_body_bytes = 128 * detail::mib;
inline constexpr std::size_t connections = 1024;
/// For a TLS handshake, for a request from its first byte to its last, and for each write.
inline constexpr std::chrono::seconds client_time{30};
/// Between requests.
inline constexpr std::chrono::seconds idle_time{90};
/// How long a client may keep a full port waiting before its place goes to a newcomer.
inline constexpr std::chrono::milliseconds crowded_time{250};
/// A request to a webhook: an object and its former self at 3 MiB each, and the envelope.
inline constexpr std::size_t review_bytes = 7 * detail::mib;
/// The port for metrics and probes.
inline constexpr std::size_t probe_body_bytes = 4 * detail::kib;
inline constexpr std::size_t probe_connections = 256;

}  // namespace keelson::limits
