#pragma once
#include <keelson/time.hpp>

#include <optional>
#include <string>

namespace keelson::wire {

/// What an exec plugin or an OIDC issuer gave.
struct IssuedCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<WallTime> expiry;  ///< When to ask again, if ever.
  std::string refresh_token;
};

}  // namespace keelson::wire
