#include "cloud/credentials_file.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace keelson::cloud {
namespace {

std::string base64_for_urls(std::string_view bytes) {
  std::string text = encode_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

/// Proves that it holds a service account's key with a signed JWT, as in RFC 7523.
struct AssertionGrant {
  std::string email;
  std::string key_id;
  std::string audience;
  pki::KeyHandle key;

  Result<std::string> operator()(WallTime now) const {
    constexpr std::chrono::seconds clock_skew{10};
    const auto issued = std::chrono::floor<std::chrono::seconds>(now - clock_skew);
    const JsonObject header{{"alg", "RS256"}, {"typ", "JWT"}, {"kid", key_id}};
    const JsonObject claims{{"iss", email},
                            {"scope", wanted_scopes(' ')},
                            {"aud", audience},
                            {"iat", issued.time_since_epoch().count()},
                            {"exp", (issued + std::chrono::hours{1}).time_since_epoch().count()}};
    const std::string message =
        base64_for_urls(to_text(header)) + '.' + base64_for_urls(to_text(claims));
    const auto signature = pki::sign_rsa_sha256(key, message);
    if (!signature) return signature.error();
    return fmt::format("grant_type={}&assertion={}.{}",
                       escape_url("urn:ietf:params:oauth:grant-type:jwt-bearer"), message,
                       base64_for_urls(*signature));
  }
};

}  // namespace

std::string wanted_scopes(char separator) {
  return fmt::format("{0}cloud-platform{1}{0}userinfo.email", "https://www.googleapis.com/auth/",
                     separator);
}

Result<CredentialsFile> CredentialsFile::parse(std::string_view json) {
  const auto file = parse_json(json);
  if (!file) return Error{Errc::bad_input, file.error().text()};
  const auto member = [&](const char* pointer) { return std::string{string_at(*file, pointer)}; };

  std::string url = member("/token_uri");
  if (url.empty()) url = "https://oauth2.googleapis.com/token";
  auto endpoint = Endpoint::parse(url);
  if (!endpoint) return endpoint.error().during("token_uri");

  if (member("/type") == "service_account") {
    auto key = pki::read_private_key(member("/private_key"));
    if (!key) return key.error().during("private_key");
    return CredentialsFile{std::move(*endpoint), AssertionGrant{.email = member("/client_email"),
                                                                .key_id = member("/private_key_id"),
                                                                .audience = std::move(url),
                                                                .key = std::move(*key)}};
  }
  if (member("/type") != "authorized_user") {
    return Error{Errc::bad_input, R"(its type must be "service_account" or "authorized_user")"};
  }
  const std::string form =
      fmt::format("grant_type=refresh_token&client_id={}&client_secret={}&refresh_token={}",
                  escape_url(member("/client_id")), escape_url(member("/client_secret")),
                  escape_url(member("/refresh_token")));
  return CredentialsFile{std::move(*endpoint),
                         [form](WallTime) { return Result<std::string>{form}; }};
}

}  // namespace keelson::cloud
