#pragma once
#include <string>
#include <string_view>

namespace keelson::wire {

/// A URL as people write it and Go reads it, cut into parts that RFC 3986 allows.
struct UrlSpelling {
  std::string scheme;    ///< With its "://", or empty.
  std::string userinfo;  ///< With its "@", or empty. Any earlier "@" is escaped.
  std::string host;      ///< With any port.
  std::string path;      ///< Escaped, without "." and ".." steps. A query or fragment is dropped.

  [[nodiscard]] static UrlSpelling of(std::string_view text);
  [[nodiscard]] std::string text() const { return scheme + userinfo + host + path; }
};

}  // namespace keelson::wire
