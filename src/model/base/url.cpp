#include <keelson/url.hpp>

#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>

#include <charconv>

namespace keelson {
namespace {

/// Boost.URL 1.81 reads "10.0.0.1.example.com" as an address and a path. With its first digit
/// escaped, a host is read as a name, and is the same once it is unescaped.
std::string with_host_as_name(std::string_view text) {
  std::string url{text};
  const std::size_t slashes = url.find("://");
  if (slashes == std::string::npos) return url;
  const std::size_t end = url.find_first_of("/?#", slashes + 3);
  const std::size_t at_sign = url.rfind('@', end);
  const std::size_t host = at_sign == std::string::npos ? slashes + 3 : at_sign + 1;
  if (url[host] >= '0' && url[host] <= '9') url.insert(host, "%3");
  return url;
}

/// An escape must not bring in what would end the host once it is written out again.
bool is_plain_host_name(std::string_view host) {
  return host.find_first_not_of(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
             "-._~!$&'()*+,;=") == std::string_view::npos;
}

}  // namespace

Result<Url> Url::parse(std::string_view text) {
  const std::string escaped = with_host_as_name(text);
  const auto parts = boost::urls::parse_uri(escaped);
  if (!parts) return Error{Errc::bad_input, "not a URL such as https://host:443/path"};
  Url url{.scheme = lower_case(parts->scheme()),
          .user = parts->user(),
          .password = parts->password(),
          .host = parts->host_address(),
          .path = std::string{std::string_view{parts->encoded_path()}},
          .query = std::string{std::string_view{parts->encoded_query()}}};
  // Boost 1.81's port_number() wraps round.
  if (const std::string_view digits = parts->port(); !digits.empty()) {
    url.port = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), *url.port);
  }
  const bool plain =
      parts->host_type() == boost::urls::host_type::ipv6 || is_plain_host_name(url.host);
  // It also reads "host::1" as a host and a path with no slash.
  const bool rooted = url.path.empty() || url.path.starts_with('/');
  if (url.host.empty() || url.port == 0 || !plain || !rooted) {
    return Error{Errc::bad_input, "the host or port is not valid"};
  }
  return url;
}

std::string Url::authority() const {
  std::string text = host.find(':') == std::string::npos ? host : fmt::format("[{}]", host);
  return port ? fmt::format("{}:{}", text, *port) : text;
}

}  // namespace keelson
