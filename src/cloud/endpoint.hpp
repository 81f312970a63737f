#pragma once
#include <keelson/http.hpp>

#include <string>
#include <string_view>

namespace keelson::cloud {

/// A service's URL in parts, each still escaped.
struct Endpoint {
  std::string origin;  ///< "https://host:443"
  std::string path;
  std::string query;

  /// Takes https, and http on loopback alone, since tokens are sent there. Errors: `bad_input`.
  [[nodiscard]] static Result<Endpoint> parse(std::string_view url);

  /// The path and query, with one more parameter if it is given.
  [[nodiscard]] std::string target(std::string_view parameter = {}) const;
  /// The same endpoint with no slash at the end of its path, ready for more to be added.
  [[nodiscard]] Endpoint as_base() const;
  bool operator==(const Endpoint&) const = default;
};

/// The error that a failed response stands for, in Google's own words where it gave any. Only a
/// 404 is `not_found`.
[[nodiscard]] Error response_error(const HttpResponse& response);

}  // namespace keelson::cloud
