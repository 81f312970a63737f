#include "loops/gke_service_approvers/decision.hpp"
#include "pki/dns_name.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace keelson::loops::gke_services {
namespace {

using certificates::Verdict;

/// Whether each name is "SERVICE.NAMESPACE.svc" and matches `allowed`.
bool all_name_services(const std::vector<std::string>& names, const RE2& allowed) {
  static const RE2 service_name{R"((?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?\.){2}svc)"};
  return std::ranges::all_of(pki::canonical_dns_names(names), [&](const std::string& name) {
    return RE2::FullMatch(name, service_name) && RE2::FullMatch(name, allowed);
  });
}

}  // namespace

Verdict decide_istiod(const certificates::CsrSpec& spec) {
  static const RE2 services{R"((?:istiod|istio-pilot|istiod-.*)\.istio-system\.svc)"};
  const std::string account = "system:serviceaccount:istio-system:istiod";

  if (!certificates::usages_are(spec,
                                {certificates::key_encipherment, certificates::digital_signature,
                                 certificates::server_auth})) {
    return Verdict::deny("disallowed usages requested");
  }
  const auto request = pki::parse_request(spec.request.value);
  if (!request) return Verdict::deny("unable to parse csr");
  const pki::AltNames& names = request->names;
  if (!names.uris.empty() || !names.emails.empty() || !names.addresses.empty()) {
    return Verdict::deny("disallowed sans requested");
  }
  const std::string& common_name = request->subject.common_name;
  if (!common_name.empty() && common_name != spec.username) return Verdict::deny("bad common name");
  if (spec.username != account && !spec.username.starts_with(account + '-')) {
    return Verdict::deny("permission denied");
  }
  if (!all_name_services(names.dns, services)) return Verdict::deny("bad dns name");
  return Verdict::approve("");
}

Verdict decide_oidc(const certificates::CsrSpec& spec) {
  static const RE2 services{R"(gke-oidc.*\.(?:anthos-identity-service|kube-system)\.svc)"};

  if (!certificates::usages_are(spec, {certificates::client_auth, certificates::server_auth})) {
    return Verdict::deny("disallowed usages requested");
  }
  const auto request = pki::parse_request(spec.request.value);
  if (!request) return Verdict::deny("unable to parse csr");
  if (!request->names.uris.empty() || !request->names.emails.empty()) {
    return Verdict::deny("disallowed sans requested");
  }
  if (!spec.username.starts_with("system:serviceaccount:anthos-identity-service:gke-oidc")) {
    return Verdict::deny("permission denied, disallowed requester");
  }
  if (!all_name_services(request->names.dns, services)) return Verdict::deny("bad dns name");
  return Verdict::approve("");
}

}  // namespace keelson::loops::gke_services
