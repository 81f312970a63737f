#include "net/http/address.hpp"
#include <keelson/text.hpp>
#include <keelson/url.hpp>
#include "model/base/ip_address.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace keelson::wire {
namespace {

std::optional<std::uint16_t> parse_small_number(std::string_view text) {
  std::uint16_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool exempted_by(const HostPort& server, std::string entry) {
  if (entry == "*") return true;
  const auto ip = IpAddress::parse(server.host);
  if (const auto range = IpRange::parse(entry)) return ip && range->contains(*ip);
  if (auto with_port = parse_host_port(entry)) {
    if (with_port->port != server.port) return false;
    entry = with_port->host;
  } else if (entry.starts_with('[') && entry.ends_with(']')) {
    entry = entry.substr(1, entry.size() - 2);
  }
  if (ip) return ip == IpAddress::parse(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (entry.empty()) return false;
  const std::string host = lower_case(server.host);
  if (entry.starts_with('.')) return host.ends_with(entry);
  return host == entry || host.ends_with('.' + entry);
}

std::string with_scheme(std::string_view text, std::string_view scheme) {
  text = trim(text);
  if (text.find("://") != std::string_view::npos) return std::string{text};
  return fmt::format("{}://{}", scheme, text);
}

/// A proxy's URL often holds a password, so errors do not quote it.
Result<Proxy> parse_proxy(std::string_view text) {
  const auto url = Url::parse(with_scheme(text, "http"));
  if (!url) return url.error();
  Proxy proxy{.username = url->user, .password = url->password};
  std::uint16_t usual_port = 80;
  if (const std::string& scheme = url->scheme; scheme == "https") {
    proxy.kind = Proxy::Kind::https;
    usual_port = 443;
  } else if (scheme == "socks5" || scheme == "socks5h") {
    proxy.kind = Proxy::Kind::socks5;
    usual_port = 1080;
  } else if (scheme != "http") {
    return Error{Errc::bad_input, "the scheme must be http, https or socks5"};
  }
  proxy.address = {url->host, url->port.value_or(usual_port)};
  return proxy;
}

std::string either_variable(const char* first, const char* second) {
  std::string value = environment_variable(first);
  return value.empty() ? environment_variable(second) : value;
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any.
  return value != nullptr ? value : "";
}

ProxyEnvironment ProxyEnvironment::of_process() {
  return {either_variable("HTTPS_PROXY", "https_proxy"), either_variable("NO_PROXY", "no_proxy")};
}

std::string HostPort::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

bool is_ip_address(std::string_view host) { return IpAddress::parse(host).has_value(); }

Result<HostPort> parse_host_port(std::string_view text) {
  const auto colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto port = parse_small_number(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port ||
      host.find_first_of(bracketed ? "[]" : "[]:") != std::string_view::npos) {
    return Error{
        Errc::bad_input,
        fmt::format("\"{}\" is not an address such as 127.0.0.1:8080 or [::1]:8080", text)};
  }
  return HostPort{std::string{host}, *port};
}

Result<ServerUrl> parse_server_url(std::string_view text) {
  if (trim(text).empty()) return Error{Errc::bad_input, "no server is set"};
  const auto url = Url::parse(with_scheme(text, "https"));
  if (url ? url->has_credentials() : text.find('@') != std::string_view::npos) {
    return Error{Errc::bad_input, "the server's URL must not hold a user name or password"};
  }
  const std::string place = fmt::format("server \"{}\"", text);
  if (!url) return url.error().during(place);
  const bool tls = url->scheme == "https";
  if (!tls && url->scheme != "http") {
    return Error{Errc::bad_input, place + " must start with https:// or http://"};
  }
  std::string prefix = url->path;
  while (prefix.ends_with('/')) prefix.pop_back();
  return ServerUrl{.address = {url->host, url->port.value_or(tls ? 443 : 80)},
                   .tls = tls,
                   .host_header = url->authority(),
                   .path_prefix = std::move(prefix)};
}

bool bypasses_proxy(const HostPort& server, std::string_view no_proxy) {
  const std::string entries = lower_case(fmt::format("localhost,127.0.0.0/8,::1,{}", no_proxy));
  for (std::string_view rest = entries; !rest.empty();) {
    const auto comma = std::min(rest.find(','), rest.size());
    if (exempted_by(server, std::string{trim(rest.substr(0, comma))})) return true;
    rest.remove_prefix(std::min(comma + 1, rest.size()));
  }
  return false;
}

Result<std::optional<Proxy>> choose_proxy(const ServerUrl& server, std::string_view proxy_url,
                                          const ProxyEnvironment& environment) {
  const bool chosen = !proxy_url.empty();
  if (!chosen && (!server.tls || environment.https_proxy.empty() ||
                  bypasses_proxy(server.address, environment.no_proxy))) {
    return std::optional<Proxy>{};
  }
  auto proxy = parse_proxy(chosen ? proxy_url : std::string_view{environment.https_proxy});
  if (!proxy) return proxy.error().during(chosen ? "proxy-url" : "HTTPS_PROXY");
  return std::optional{std::move(*proxy)};
}

}  // namespace keelson::wire
