#include "cloud/endpoint.hpp"
#include <keelson/text.hpp>
#include "pki/address.hpp"

#include <fmt/format.h>
#include <boost/url/parse.hpp>

namespace keelson::cloud {

Result<Endpoint> Endpoint::parse(std::string_view url) {
  const auto parts = boost::urls::parse_uri(url);
  const bool plain = parts && parts->scheme_id() == boost::urls::scheme::http;
  const bool secure = parts && parts->scheme_id() == boost::urls::scheme::https;
  if ((!plain && !secure) || parts->encoded_host().empty() || parts->has_userinfo()) {
    return Error{Errc::bad_input, "expected a URL such as https://host/path, with no user name"};
  }
  // Boost.URL 1.81 takes "10.0.0.1.example.com" for an address and a path.
  if (!parts->encoded_path().empty() && !parts->is_path_absolute()) {
    return Error{Errc::bad_input, "a host name cannot begin with an IPv4 address"};
  }
  const std::string host = parts->host_address();
  const auto address = pki::IpAddress::parse(host);
  if (plain && host != "localhost" && !(address && address->is_loopback())) {
    return Error{Errc::bad_input, fmt::format("{} is not loopback, so it needs https", host)};
  }
  const auto text = [](const auto& part) { return std::string{part.data(), part.size()}; };
  return Endpoint{.origin = (plain ? "http://" : "https://") + text(parts->encoded_authority()),
                  .path = text(parts->encoded_path()),
                  .query = text(parts->encoded_query())};
}

std::string Endpoint::target(std::string_view parameter) const {
  std::string text = path.empty() ? "/" : path;
  if (!query.empty()) text += '?' + query;
  if (!parameter.empty()) text.append(query.empty() ? "?" : "&").append(parameter);
  return text;
}

Endpoint Endpoint::as_base() const {
  Endpoint base = *this;
  while (base.path.ends_with('/')) base.path.pop_back();
  return base;
}

Error response_error(const HttpResponse& response) {
  constexpr std::size_t longest_quote = 512;
  const auto body = parse_json(response.body);
  const std::string_view words = body ? string_at(*body, "/error/message") : "";
  Error error{response.status == 404 ? Errc::not_found : Errc::failed,
              words.empty() ? fmt::format("server responded with HTTP {}", response.status)
                            : fmt::format("server responded with error: {}",
                                          truncate_utf8(words, longest_quote))};
  error.http_status = response.status;
  return error;
}

}  // namespace keelson::cloud
