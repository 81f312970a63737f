#include "loops/certificates/rules.hpp"

#include <algorithm>

namespace keelson::loops::certificates {
namespace {

/// What both kinds of kubelet certificate must look like.
Breach node_shape_breach(const pki::Request& request) {
  if (request.subject.organizations != std::vector<std::string>{"system:nodes"}) {
    return "the subject's only organization must be system:nodes";
  }
  if (!request.subject.common_name.starts_with(node_prefix)) {
    return "the subject's common name must begin with system:node:";
  }
  if (!request.names.emails.empty() || !request.names.uris.empty()) {
    return "email and URI alternative names are not allowed";
  }
  return std::nullopt;
}

bool has_kubelet_usages(const CsrSpec& spec, std::string_view purpose) {
  return usages_are(spec, {digital_signature, purpose}, {key_encipherment});
}

bool carries_attestation(const pki::PemText& pem) {
  return pem.ends_cleanly && pem.last(identity_block) != nullptr &&
         pem.last(attestation_block) != nullptr && pem.last(signature_block) != nullptr;
}

}  // namespace

Standing standing_of(const std::vector<CsrCondition>& conditions, bool issued) {
  if (issued) return Standing::closed;
  Standing standing = Standing::pending;
  for (const CsrCondition& condition : conditions) {
    if (condition.type == "Denied" || condition.type == "Failed") return Standing::closed;
    if (condition.type != "Approved") continue;
    if (condition.status != "True") return Standing::closed;
    standing = Standing::approved;
  }
  return standing;
}

bool has_usage(const CsrSpec& spec, std::string_view usage) {
  return std::ranges::find(spec.usages, usage) != spec.usages.end();
}

bool usages_are(const CsrSpec& spec, std::initializer_list<std::string_view> required,
                std::initializer_list<std::string_view> optional) {
  const auto present = [&](std::string_view usage) { return has_usage(spec, usage); };
  const auto allowed = [&](std::string_view usage) {
    return std::ranges::count(required, usage) + std::ranges::count(optional, usage) > 0;
  };
  return std::ranges::all_of(required, present) && std::ranges::all_of(spec.usages, allowed);
}

std::string node_of(const pki::Request& request) {
  return request.subject.common_name.substr(node_prefix.size());
}

Breach kubelet_client_breach(const CsrSpec& spec, const pki::Request& request) {
  if (auto breach = node_shape_breach(request)) return breach;
  if (!request.names.empty()) return "DNS and IP alternative names are not allowed";
  if (has_kubelet_usages(spec, client_auth)) return std::nullopt;
  return "the usages must be digital signature and client auth, and may include key encipherment";
}

Breach kubelet_serving_breach(const CsrSpec& spec, const pki::Request& request) {
  if (auto breach = node_shape_breach(request)) return breach;
  if (request.names.empty()) return "a DNS or IP alternative name is required";
  if (has_kubelet_usages(spec, server_auth)) return std::nullopt;
  return "the usages must be digital signature and server auth, and may include key encipherment";
}

Breach signer_breach(const CsrSpec& spec, const pki::Request& request) {
  if (spec.signer_name == kubelet_client_signer) return kubelet_client_breach(spec, request);
  if (spec.signer_name == kubelet_serving_signer) return kubelet_serving_breach(spec, request);
  if (spec.signer_name != client_signer) return "no rules are known for " + spec.signer_name;
  if (usages_are(spec, {client_auth}, {digital_signature, key_encipherment})) return std::nullopt;
  return "the usages must be client auth, and may include digital signature and key encipherment";
}

GceFlow gce_flow_of(const CsrSpec& spec, const pki::Request& request) {
  if (spec.signer_name == kubelet_serving_signer) {
    const bool for_itself = !node_shape_breach(request) && has_kubelet_usages(spec, server_auth) &&
                            spec.username == request.subject.common_name;
    return for_itself ? GceFlow::serving : GceFlow::none;
  }
  if (spec.signer_name != kubelet_client_signer || kubelet_client_breach(spec, request)) {
    return GceFlow::none;
  }
  if (spec.username == "kubelet-bootstrap" && carries_attestation(request.pem)) {
    return GceFlow::attested_client;
  }
  return spec.username == "kubelet" ? GceFlow::legacy_client : GceFlow::none;
}

std::string_view metric_kind(GceFlow flow) {
  switch (flow) {
    case GceFlow::attested_client: return "kubelet_client_tpm";
    case GceFlow::serving: return "kubelet_server_self";
    case GceFlow::legacy_client: return "kubelet_client_legacy";
    case GceFlow::none: break;
  }
  return "unknown";
}

}  // namespace keelson::loops::certificates
