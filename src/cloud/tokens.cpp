#include "cloud/tokens.hpp"
#include <keelson/text.hpp>
#include "cloud/credentials_file.hpp"

#include <cstdlib>

namespace keelson::cloud {
namespace {

using Token = Expiring<std::string>;

constexpr std::chrono::seconds expiry_margin{10};

struct OauthReply {
  std::string access_token;
  std::int32_t expires_in = 0;
  static constexpr JsonNames<2> json_names{
      {{"access_token", "access_token"}, {"expires_in", "expires_in"}}};
};
BOOST_DESCRIBE_STRUCT(OauthReply, (), (access_token, expires_in))

struct ExchangeReply {
  std::string access_token;
  WallTime expire_time;
};
BOOST_DESCRIBE_STRUCT(ExchangeReply, (), (access_token, expire_time))

Result<Token> token_until(std::string token, WallTime expiry) {
  if (token.empty()) return Error{Errc::malformed, "the reply holds no token"};
  return Token{.value = std::move(token), .good_until = expiry - expiry_margin};
}

Result<Token> read_oauth_reply(const Result<std::string>& body, WallTime asked) {
  if (!body) return body.error();
  auto reply = from_text<OauthReply>(*body);
  if (!reply) return reply.error();
  return token_until(std::move(reply->access_token),
                     asked + std::chrono::seconds{reply->expires_in});
}

Task<Result<Token>> fetch_from_metadata(Metadata metadata, std::string query, WallTime now) {
  co_return read_oauth_reply(
      co_await metadata.get("instance/service-accounts/default/token" + query), now);
}

Task<Result<Token>> fetch_by_exchange(Tokens own, Service service, RateLimiter limiter,
                                      HttpRequest request) {
  // First, so that a metadata server's outage does not use up the exchange's allowance.
  if (auto held = co_await own->get(); !held) co_return held.error();
  if (auto admitted = co_await limiter.acquire(); !admitted) co_return admitted.error();
  auto reply = co_await service.fetch<ExchangeReply>(std::move(request));
  if (!reply) co_return reply.error().during("exchanging the VM's token");
  co_return token_until(std::move(reply->access_token), reply->expire_time);
}

// The grant is one RSA signature an hour, which is not worth a trip to another thread.
Task<Result<Token>> fetch_by_grant(Service service, Ref<CredentialsFile> file, WallTime now) {
  auto form = file->grant(now);
  if (!form) co_return form.error();
  HttpRequest request{.method = Method::post,
                      .target = file->token_url().target(),
                      .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                      .body = std::move(*form)};
  co_return read_oauth_reply(co_await service.fetch_text(std::move(request)), now);
}

Tokens renewing(Renewed<std::string>::Fetch fetch, const Environment& environment) {
  return std::make_shared<Renewed<std::string>>(std::move(fetch), environment.clock);
}

Tokens from_metadata(Metadata metadata, std::string query, const Environment& environment) {
  return renewing(
      [metadata = std::move(metadata), query = std::move(query), clock = environment.clock] {
        return fetch_from_metadata(metadata, query, clock->wall_time());
      },
      environment);
}

}  // namespace

Tokens metadata_tokens(Metadata metadata, const Environment& environment) {
  return from_metadata(std::move(metadata), "", environment);
}

Tokens exchanged_tokens(Tokens own, const Endpoint& url, std::string body,
                        const Environment& environment) {
  const Service service{{.server = url.origin}, own, environment};
  const RateLimiter limiter{1.0 / 20, 3, environment.clock};
  const HttpRequest request{.method = Method::post,
                            .target = url.target(),
                            .headers = {{"Content-Type", "application/json"}},
                            .body = std::move(body)};
  return renewing([=] { return fetch_by_exchange(own, service, limiter, request); }, environment);
}

Result<Tokens> default_tokens(std::filesystem::path key_file, Metadata metadata,
                              const Environment& environment) {
  const char* named = std::getenv("GOOGLE_APPLICATION_CREDENTIALS");
  if (key_file.empty() && named != nullptr) key_file = named;
  if (key_file.empty()) {
    return from_metadata(std::move(metadata), "?scopes=" + escape_url(wanted_scopes(',')),
                         environment);
  }
  const auto text = read_text_file(key_file);
  if (!text) return text.error();
  auto parsed = CredentialsFile::parse(*text);
  if (!parsed) return parsed.error().during(key_file.string());
  const auto file = std::make_shared<const CredentialsFile>(std::move(*parsed));
  const Service service{{.server = file->token_url().origin}, nullptr, environment};
  return renewing(
      [service, file, clock = environment.clock] {
        return fetch_by_grant(service, file, clock->wall_time());
      },
      environment);
}

}  // namespace keelson::cloud
