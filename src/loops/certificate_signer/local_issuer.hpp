#pragma once
#include "loops/certificate_signer/authority_files.hpp"
#include "loops/certificate_signer/signer.hpp"

#include <map>

namespace keelson::loops::signer {

/// Each signer's name, and the authority that signs for it.
using Authorities = std::map<std::string, std::shared_ptr<AuthorityFiles>>;

/// Whether the rules of this signer are known, so that a local authority may sign for it. Others,
/// such as pki.gke.io/gke-oidc, allow any subject: under an authority that the API server trusts,
/// their certificates could name any user.
[[nodiscard]] bool can_sign_locally(std::string_view signer);

/// Signs as kube-controller-manager does, for at most `lifetime`. Each CA's expiry is among the
/// manager's metrics.
[[nodiscard]] std::shared_ptr<const Issuer> local_issuer(Authorities authorities, Duration lifetime,
                                                         const ManagerOptions& manager);

}  // namespace keelson::loops::signer
