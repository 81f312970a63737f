#pragma once
#include "cloud/service.hpp"

#include <string>

namespace keelson::cloud {

/// `configured` unless it is empty, then $GCE_METADATA_HOST, then the address that every VM has.
[[nodiscard]] std::string metadata_host(std::string configured);

/// A VM's metadata server. Nothing is sent to it until a value is wanted.
class Metadata {
 public:
  Metadata(const std::string& host, const Environment& environment);

  /// The text at an escaped path under /computeMetadata/v1/. Errors: those of `Service`.
  [[nodiscard]] Task<Result<std::string>> get(std::string path) const;
  /// One of the instance's custom attributes, or empty if it has none of that name.
  [[nodiscard]] Task<Result<std::string>> attribute(std::string name) const;

 private:
  Service service_;
};

}  // namespace keelson::cloud
