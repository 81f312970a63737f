#pragma once
#include "loops/certificates/rules.hpp"

/// \file
/// Certificates for two of GKE's add-ons. Each decision is final and needs only the request.

namespace keelson::loops::gke_services {

[[nodiscard]] certificates::Verdict decide_istiod(const certificates::CsrSpec& spec);
[[nodiscard]] certificates::Verdict decide_oidc(const certificates::CsrSpec& spec);

}  // namespace keelson::loops::gke_services
