#pragma once
#include <keelson/result.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace keelson::wire {

struct HostPort {
  std::string host;  ///< A name or a bare address: IPv6 has no brackets here.
  std::uint16_t port = 0;

  /// "host:port", with brackets round IPv6.
  [[nodiscard]] std::string text() const;
  bool operator==(const HostPort&) const = default;
};

struct ServerUrl {
  HostPort address;
  bool tls = true;
  std::string host_header;
  std::string path_prefix;  ///< Escaped, with no slash at its end.
};

struct Proxy {
  enum class Kind : std::uint8_t { http, https, socks5 };
  Kind kind = Kind::http;
  HostPort address;
  std::string username;
  std::string password;
};

struct ProxyEnvironment {
  std::string https_proxy;
  std::string no_proxy;
  [[nodiscard]] static ProxyEnvironment of_process();
};

/// An environment variable's value; empty if it is not set.
[[nodiscard]] std::string environment_variable(const char* name);

[[nodiscard]] bool is_ip_address(std::string_view host);

/// Reads "host:port", "[v6]:port" or ":port".
[[nodiscard]] Result<HostPort> parse_host_port(std::string_view text);

/// With no scheme it is https. Errors never quote a password.
[[nodiscard]] Result<ServerUrl> parse_server_url(std::string_view text);

/// Whether a NO_PROXY list, or being loopback, exempts `server` from the environment's proxy.
[[nodiscard]] bool bypasses_proxy(const HostPort& server, std::string_view no_proxy);

/// The proxy to tunnel through, if any. `proxy_url` wins; the environment applies only to https.
[[nodiscard]] Result<std::optional<Proxy>> choose_proxy(const ServerUrl& server,
                                                        std::string_view proxy_url,
                                                        const ProxyEnvironment& environment);

}  // namespace keelson::wire
