#pragma once
#include <keelson/sync.hpp>

#include <string>
#include <string_view>

namespace keelson::loops::authenticator {

/// The EC2 metadata service's URL, from the values of AWS_EC2_METADATA_DISABLED and
/// AWS_EC2_METADATA_SERVICE_ENDPOINT. Empty if it is turned off.
[[nodiscard]] std::string metadata_endpoint(std::string_view disabled, std::string_view endpoint);

/// The AWS account's id: as configured, or else as the metadata service first gives it. Use it on
/// one strand.
class Account {
 public:
  Account(std::string configured, std::string endpoint);

  /// Callers that arrive during a look-up share its outcome.
  [[nodiscard]] Task<Result<std::string>> id();

 private:
  std::string endpoint_;
  Result<std::string> id_;
  Gate idle_;
};

}  // namespace keelson::loops::authenticator
