#include "net/credentials/oidc.hpp"
#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

namespace keelson::transport_test {
namespace {

namespace fs = std::filesystem;

std::string jwt_with(const std::string& claims) {
  std::string payload = encode_base64(claims);
  std::erase(payload, '=');
  std::ranges::replace(payload, '+', '-');
  std::ranges::replace(payload, '/', '_');
  return "e30." + payload + ".signature";
}

/// An API server, and an issuer whose ID tokens are already due and whose refresh tokens count up.
struct LoginRig {
  [[nodiscard]] fs::path save(const std::string& id_token, const std::string& refresh_token) const {
    return dir.write("real/config",
                     fmt::format(R"(
current-context: m
contexts: [{{name: m, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "{}", insecure-skip-tls-verify: true}}}}]
users:
- {{name: other, user: {{token: kept}}}}
- name: u
  user:
    auth-provider:
      name: oidc
      config: {{idp-issuer-url: "{}", client-id: id, id-token: "{}", refresh-token: "{}"}}
)",
                                 api.server.url(), issuer.server.url(), id_token, refresh_token));
  }
  [[nodiscard]] std::string saved() const { return must(read_text_file(dir / "real/config")); }

  static Reply issue(ServerRequest request) {
    JsonObject answer;
    answer["token_endpoint"] =
        fmt::format("http://{}/token", find_header(request.headers, "Host").value());
    answer["id_token"] = jwt_with(R"({"exp":2000})");
    answer["refresh_token"] = request.body.substr(request.body.rfind('=') + 1) + "i";
    co_return ServerResponse{.body = to_text(answer)};
  }

  Runner runner;
  TempDir dir;
  Site api{runner, echo, with_tls(CertificateAuthority{}.server())};
  Site issuer{runner, issue};
  std::string expired = jwt_with(R"({"exp":1000})");
};

}  // namespace

TEST_CASE("an ID token is renewed shortly before its expiry", "[oidc]") {
  CHECK(wire::renewal_time(jwt_with(R"({"a":"???>>>","exp":100})")) == WallTime{90s});
  CHECK(wire::renewal_time(jwt_with(R"({"exp":100.5})")) == WallTime{90s});
  CHECK(wire::renewal_time(jwt_with(R"({"exp":1e300})")) > real_clock()->wall_time());
  for (const auto& odd : {jwt_with("{}"), jwt_with(R"({"exp":"1"})"), std::string{"a.!.c"},
                          std::string{".."}, std::string{"opaque"}}) {
    CHECK(wire::renewal_time(odd) == WallTime{});
  }
}

TEST_CASE("renewed tokens are saved through a link, and the file keeps the rest", "[oidc]") {
  const LoginRig rig;
  fs::create_symlink(rig.save(rig.expired, "r"), rig.dir / "link");
  fs::permissions(rig.dir / "real/config", fs::perms::owner_read | fs::perms::owner_write);
  const Caller caller{rig.runner, must(ClusterConfig::discover({rig.dir / "link"}))};
  must(caller.get());
  must(caller.get());
  CHECK(contains(rig.saved(), "refresh-token: rii\n"));
  CHECK(contains(rig.saved(), "token: kept"));
  CHECK(fs::is_symlink(rig.dir / "link"));
  CHECK(fs::status(rig.dir / "link").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_FALSE(fs::exists(rig.dir / "link.lock"));
}

TEST_CASE("a login that was renewed meanwhile is taken from the file", "[oidc]") {
  const LoginRig rig;
  const Caller caller{rig.runner, must(ClusterConfig::discover({rig.save(rig.expired, "")}))};
  const Error error = error_of(caller.get());
  CHECK(error.code == Errc::unauthorized);
  CHECK(contains(error.text(), "there is no refresh-token: log in again"));

  const std::string fresh = jwt_with(R"({"exp":99999999999})");
  std::ignore = rig.save(fresh, "r");
  must(caller.get());
  CHECK(rig.api.last_header("Authorization") == "Bearer " + fresh);
  CHECK(rig.issuer.seen().empty());
}

TEST_CASE("tokens that cannot be saved still serve, with a warning", "[oidc]") {
  const LoginRig rig;
  const LogCapture log;
  const Caller caller{rig.runner,
                      must(ClusterConfig::discover({rig.save(rig.expired, "hush")})),
                      {.log = log.logger()}};
  const std::string before = rig.saved();
  rig.dir.write("real/config.lock", "");
  must(caller.get());
  CHECK(rig.saved() == before);
  CHECK(contains(log.text(), "config.lock"));
  CHECK_FALSE(contains(log.text(), "hush"));

  CHECK(fs::remove(rig.dir / "real/config.lock"));
  must(caller.get());
  CHECK(contains(rig.saved(), "refresh-token: hushii\n"));
}

TEST_CASE("a silent issuer holds up neither a request nor the transport's end", "[oidc]") {
  const LoginRig rig;
  const auto issuer = RawSocket::listen();
  std::optional<Caller> caller{
      std::in_place, rig.runner,
      ClusterConfig{
          .server = rig.api.server.url(),
          .insecure_skip_tls_verify = true,
          .oidc = OidcLogin{.refresh_token = "r", .issuer_url = issuer.url(), .client_id = "id"}}};
  CHECK(caller->send({.timeout = 50ms}).is(Errc::timed_out));
  const auto asking = issuer.accept();
  CHECK(asking.read_until().starts_with("GET /.well-known/openid-configuration "));
  caller.reset();
  CHECK(asking.read_to_end().empty());
}

}  // namespace keelson::transport_test
