#pragma once
#include <keelson/cluster_config.hpp>
#include <keelson/log.hpp>
#include "net/credentials/issued_credential.hpp"

#include <stop_token>
#include <string_view>

namespace keelson::wire {

/// What a token says, unchecked. Null if it is not a JWT.
[[nodiscard]] Json jwt_claims(std::string_view token);

/// When an ID token is to be replaced, which is shortly before it expires. That is long ago for one
/// that is not a JWT with an expiry. Its signature is for the API server to check.
[[nodiscard]] WallTime renewal_time(std::string_view id_token);

/// A current ID token: one that another program has saved in the login's kubeconfig, or else one
/// from the issuer, which is then saved there. This blocks until that is done or `stop` is
/// requested. Errors never quote a token or secret.
[[nodiscard]] Result<IssuedCredential> renew_login(OidcLogin login, const Logger& log,
                                                   const std::stop_token& stop);

}  // namespace keelson::wire
