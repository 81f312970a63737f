#pragma once
#include <keelson/result.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace keelson {

/// The parts of a URL that names a server. A fragment is dropped.
struct Url {
  std::string scheme;  ///< In lower case.
  std::string user;
  std::string password;
  std::string host;  ///< Unescaped, and an IPv6 address has no brackets.
  std::optional<std::uint16_t> port;
  std::string path;   ///< Still escaped. Empty, or it starts with "/".
  std::string query;  ///< Still escaped.

  /// Errors: `bad_input`, which never quotes the text, since it may hold a password.
  [[nodiscard]] static Result<Url> parse(std::string_view text);

  /// The host and any port, as a Host header has them.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] bool has_credentials() const { return !user.empty() || !password.empty(); }
};

}  // namespace keelson
