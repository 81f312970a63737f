#pragma once
#include "cloud/endpoint.hpp"
#include "pki/key.hpp"

#include <functional>
#include <string>

namespace keelson::cloud {

/// The OAuth scopes that the Hosted Master Service asks for.
[[nodiscard]] std::string wanted_scopes(char separator);

/// A Google credentials file of type "service_account" or "authorized_user".
class CredentialsFile {
 public:
  /// Errors: `bad_input`, which never quotes a secret.
  [[nodiscard]] static Result<CredentialsFile> parse(std::string_view json);

  [[nodiscard]] const Endpoint& token_url() const { return token_url_; }
  /// The form to post there for an access token.
  [[nodiscard]] Result<std::string> grant(WallTime now) const { return grant_(now); }

 private:
  using Grant = std::function<Result<std::string>(WallTime)>;
  CredentialsFile(Endpoint token_url, Grant grant)
      : token_url_(std::move(token_url)), grant_(std::move(grant)) {}

  Endpoint token_url_;
  Grant grant_;
};

}  // namespace keelson::cloud
