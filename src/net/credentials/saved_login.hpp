#pragma once
#include <keelson/cluster_config.hpp>

/// \file
/// The tokens of an OIDC login in its kubeconfig, which kubectl shares. Both calls block.

namespace keelson::wire {

/// `login` with the tokens that its kubeconfig holds now, if that is still a login at its issuer.
[[nodiscard]] Result<OidcLogin> read_saved_login(OidcLogin login);

/// Writes the tokens under kubectl's lock file, if the login has a kubeconfig. As with kubectl, the
/// file becomes YAML without comments.
[[nodiscard]] Result<void> save_login(const OidcLogin& login);

}  // namespace keelson::wire
