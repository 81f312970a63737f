#include "cloud/endpoint.hpp"
#include <keelson/text.hpp>
#include <keelson/url.hpp>
#include "model/base/ip_address.hpp"

#include <fmt/format.h>

namespace keelson::cloud {

Result<Endpoint> Endpoint::parse(std::string_view url) {
  const auto parts = Url::parse(url);
  const bool plain = parts && parts->scheme == "http";
  if (!parts || (!plain && parts->scheme != "https") || parts->has_credentials()) {
    return Error{Errc::bad_input, "expected a URL such as https://host/path, with no user name"};
  }
  const auto address = IpAddress::parse(parts->host);
  if (plain && parts->host != "localhost" && !(address && address->is_loopback())) {
    return Error{Errc::bad_input,
                 fmt::format("{} is not loopback, so it needs https", parts->host)};
  }
  return Endpoint{.origin = parts->scheme + "://" + parts->authority(),
                  .path = parts->path,
                  .query = parts->query};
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
