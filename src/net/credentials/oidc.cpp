#include "net/credentials/oidc.hpp"
#include <keelson/http.hpp>
#include <keelson/sync.hpp>
#include <keelson/text.hpp>
#include <keelson/url.hpp>
#include "net/credentials/saved_login.hpp"

#include <fmt/format.h>
#include <boost/asio/io_context.hpp>

#include <algorithm>

namespace keelson::wire {
namespace {

/// Allows for the API server's clock being ahead of ours.
constexpr std::chrono::seconds expiry_margin{10};

struct Issuer {
  const OidcLogin& login;
  const std::stop_token& stop;

  [[nodiscard]] Result<HttpResponse> call(std::string_view address, HttpRequest request) const {
    const auto url = Url::parse(address);
    if (!url) return url.error();
    boost::asio::io_context io;
    const auto transport = Transport::create(
        io.get_executor(), {.server = url->scheme + "://" + url->authority(),
                            .certificate_authority = login.certificate_authority});
    if (!transport) return transport.error();
    request.target = url->query.empty() ? url->path : url->path + '?' + url->query;

    Result<HttpResponse> response = cancelled_error();
    const TaskGroup group;
    group.spawn(io.get_executor(), [&]() -> Task<Result<void>> {
      response = co_await (*transport)->send(std::move(request));
      co_return Result<void>{};
    });
    const std::stop_callback cancel{stop, [&] { group.cancel(); }};
    io.run();
    return response;
  }
};

/// The text at `pointer` in a successful answer.
Result<std::string> answered_text(const HttpResponse& response, std::string_view pointer) {
  const auto body = parse_json(response.body);
  const std::string_view text = body ? string_at(*body, response.ok() ? pointer : "/error") : "";
  if (!response.ok()) {
    const std::string why =
        fmt::format("HTTP {} {}", response.status, printable(truncate_utf8(text, 40)));
    return Error{Errc::failed, std::string{trim(why)}};
  }
  if (text.empty()) {
    return Error{Errc::malformed, fmt::format("the answer has no {}", pointer.substr(1))};
  }
  return std::string{text};
}

Result<std::string> find_token_endpoint(const Issuer& issuer) {
  std::string_view url = issuer.login.issuer_url;
  if (url.ends_with('/')) url.remove_suffix(1);
  const auto response = issuer.call(fmt::format("{}/.well-known/openid-configuration", url), {});
  if (!response) return response.error();
  return answered_text(*response, "/token_endpoint");
}

/// RFC 6749 lets an issuer take the client's name and secret in either of two places.
enum class ClientSecretIn : std::uint8_t { header, body };

HttpRequest refresh_request(const OidcLogin& login, ClientSecretIn place) {
  HttpRequest request{
      .method = Method::post,
      .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
      .body = "grant_type=refresh_token&refresh_token=" + escape_url(login.refresh_token)};
  const std::string id = escape_url(login.client_id);
  const std::string secret = escape_url(login.client_secret);
  if (place == ClientSecretIn::header) {
    request.headers.push_back({"Authorization", "Basic " + encode_base64(id + ':' + secret)});
  } else {
    request.body += "&client_id=" + id + (secret.empty() ? "" : "&client_secret=" + secret);
  }
  return request;
}

Result<void> refresh_tokens(OidcLogin& login, const std::stop_token& stop) {
  for (const auto& [value, name] :
       {std::pair{&login.refresh_token, "refresh-token"},
        std::pair{&login.issuer_url, "idp-issuer-url"}, std::pair{&login.client_id, "client-id"}}) {
    if (!value->empty()) continue;
    return Error{Errc::failed, fmt::format("it has expired or is not a JWT, and there is no {}: "
                                           "log in again",
                                           name)};
  }
  const Issuer issuer{login, stop};
  const auto endpoint = find_token_endpoint(issuer);
  if (!endpoint) return endpoint.error().during("reading the issuer's configuration");
  auto response = issuer.call(*endpoint, refresh_request(login, ClientSecretIn::header));
  if (response && !response->ok()) {
    response = issuer.call(*endpoint, refresh_request(login, ClientSecretIn::body));
  }
  auto id_token = response ? answered_text(*response, "/id_token") : response.error();
  if (!id_token) return id_token.error().during("asking the issuer");
  login.id_token = std::move(*id_token);
  if (auto next = answered_text(*response, "/refresh_token")) login.refresh_token = *next;
  return {};
}

}  // namespace

Json jwt_claims(std::string_view token) {
  if (std::ranges::count(token, '.') != 2) return {};
  const std::size_t start = token.find('.') + 1;
  std::string payload{token.substr(start, token.rfind('.') - start)};
  std::ranges::replace(payload, '-', '+');
  std::ranges::replace(payload, '_', '/');
  const auto text = decode_base64(payload);
  auto claims = parse_json(text ? *text : "");
  return claims ? std::move(*claims) : Json();
}

WallTime renewal_time(std::string_view id_token) {
  const Json claims = jwt_claims(id_token);
  const Json* expiry = find_at(claims, "/exp");
  if (expiry == nullptr || !expiry->is_number()) return {};
  constexpr double far_future = 1e12;  // Still fits in a WallTime.
  const auto seconds =
      static_cast<std::int64_t>(std::clamp(expiry->to_number<double>(), 0.0, far_future));
  return WallTime{std::chrono::seconds{seconds} - expiry_margin};
}

Result<IssuedCredential> renew_login(OidcLogin login, const Logger& log,
                                     const std::stop_token& stop) {
  // Many issuers take a refresh token only once, and kubectl may have spent ours.
  if (const auto saved = read_saved_login(login);
      saved && renewal_time(saved->id_token) >= renewal_time(login.id_token)) {
    login = *saved;
  }
  if (renewal_time(login.id_token) <= real_clock()->wall_time()) {
    if (auto refreshed = refresh_tokens(login, stop); !refreshed) return refreshed.error();
    if (const auto saved = save_login(login); !saved) {
      log.warning("the renewed OIDC tokens are not saved, so kubectl may need a new login",
                  {{"error", saved.error().text()}});
    }
  }
  return IssuedCredential{.token = login.id_token,
                          .expiry = renewal_time(login.id_token),
                          .refresh_token = login.refresh_token};
}

}  // namespace keelson::wire
