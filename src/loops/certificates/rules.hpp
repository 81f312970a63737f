#pragma once
#include <keelson/kinds/certificates.hpp>
#include "pki/request.hpp"

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

/// \file
/// What the approvers and the signer all know about certificate requests. None of it does I/O.

namespace keelson::loops::certificates {

using Csr = CertificateSigningRequest;
using CsrSpec = CertificateSigningRequestSpec;
using CsrCondition = CertificateSigningRequestCondition;

inline constexpr std::string_view client_signer = "kubernetes.io/kube-apiserver-client";
inline constexpr std::string_view kubelet_client_signer =
    "kubernetes.io/kube-apiserver-client-kubelet";
inline constexpr std::string_view kubelet_serving_signer = "kubernetes.io/kubelet-serving";
inline constexpr std::string_view istiod_signer = "pki.gke.io/istiod";
inline constexpr std::string_view oidc_signer = "pki.gke.io/gke-oidc";

inline constexpr std::string_view digital_signature = "digital signature";
inline constexpr std::string_view key_encipherment = "key encipherment";
inline constexpr std::string_view client_auth = "client auth";
inline constexpr std::string_view server_auth = "server auth";

inline constexpr std::string_view node_prefix = "system:node:";

/// The rule that a request breaks, in words for its requester. Empty if it breaks none.
using Breach = std::optional<std::string>;

/// Where a request is in its life.
enum class Standing : std::uint8_t {
  pending,
  approved,  ///< And so waiting for its certificate.
  closed,    ///< Issued, denied or failed.
};

[[nodiscard]] Standing standing_of(const std::vector<CsrCondition>& conditions, bool issued);

/// What an approver makes of a pending request.
struct Verdict {
  enum class Outcome : std::uint8_t {
    ignore,  ///< Leave it for someone else.
    wait,    ///< Look again after a back-off.
    approve,
    deny,
  };

  Outcome outcome = Outcome::ignore;
  std::string message;  ///< For the condition, or for the Event that says why there is none.
  /// The `kind` under which an approval or denial is counted once it is stored. Empty: it is not.
  std::string_view kind;

  [[nodiscard]] static Verdict ignore(std::string why) { return {.message = std::move(why)}; }
  [[nodiscard]] static Verdict wait(std::string why) {
    return {.outcome = Outcome::wait, .message = std::move(why)};
  }
  [[nodiscard]] static Verdict approve(std::string_view message) {
    return {.outcome = Outcome::approve, .message = std::string{message}};
  }
  [[nodiscard]] static Verdict deny(std::string message) {
    return {.outcome = Outcome::deny, .message = std::move(message)};
  }
  bool operator==(const Verdict&) const = default;
};

[[nodiscard]] bool has_usage(const CsrSpec& spec, std::string_view usage);
/// Whether the usages are all of `required`, any of `optional`, and nothing else.
[[nodiscard]] bool usages_are(const CsrSpec& spec, std::initializer_list<std::string_view> required,
                              std::initializer_list<std::string_view> optional = {});

/// The node that the subject names. Call this only for a request that a kubelet rule has passed.
[[nodiscard]] std::string node_of(const pki::Request& request);

/// The rules of Kubernetes' own signers for the subject, names and usages.
[[nodiscard]] Breach kubelet_client_breach(const CsrSpec& spec, const pki::Request& request);
[[nodiscard]] Breach kubelet_serving_breach(const CsrSpec& spec, const pki::Request& request);
/// By `spec.signer_name`. A signer that is not Kubernetes' own is itself a breach.
[[nodiscard]] Breach signer_breach(const CsrSpec& spec, const pki::Request& request);

/// The ways in which a kubelet on Google Compute Engine asks for a certificate.
enum class GceFlow : std::uint8_t { none, attested_client, serving, legacy_client };

inline constexpr std::string_view identity_block = "VM IDENTITY";
inline constexpr std::string_view attestation_block = "ATTESTATION DATA";
inline constexpr std::string_view signature_block = "ATTESTATION SIGNATURE";

[[nodiscard]] GceFlow gce_flow_of(const CsrSpec& spec, const pki::Request& request);
/// The `kind` label in metrics.
[[nodiscard]] std::string_view metric_kind(GceFlow flow);

}  // namespace keelson::loops::certificates
