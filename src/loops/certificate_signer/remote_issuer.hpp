#pragma once
#include "cloud/webhook.hpp"
#include "loops/certificate_signer/signer.hpp"

namespace keelson::loops::signer {

/// The signers that GKE's signing service answers for.
[[nodiscard]] std::vector<std::string> remote_signers();

/// Sends each request whole to a signing service, and takes only the certificate from its answer.
[[nodiscard]] std::shared_ptr<const Issuer> remote_issuer(cloud::Webhook service, Metrics metrics);

}  // namespace keelson::loops::signer
