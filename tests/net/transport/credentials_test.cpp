#include "net/credentials/credentials.hpp"
#include <keelson/testkit/process.hpp>
#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

namespace keelson::transport_test {
namespace {

Reply wants_good_token(ServerRequest request) {
  const bool good = find_header(request.headers, "Authorization") == "Bearer good";
  co_return ServerResponse{.status = good ? 200 : 401};
}

}  // namespace

TEST_CASE("the server's certificate is verified", "[credentials]") {
  const CertificateAuthority ca;
  const CertificateAuthority middle = ca.intermediate("middle");
  const CertificateAuthority stranger{"stranger"};
  struct Row {
    std::string name;
    KeyPair shown;
    ClusterConfig config;
    std::string complaint;
  };
  const Material trusted{.data = ca.certificate()};
  const std::vector<Row> rows{
      {"a chain", middle.server(), {.certificate_authority = trusted}, ""},
      {"an intermediate as anchor",
       middle.server(),
       {.certificate_authority = {.data = middle.certificate()}},
       ""},
      {"a bundle",
       ca.server(),
       {.certificate_authority = {.data = stranger.certificate() + ca.certificate()}},
       ""},
      {"another CA", stranger.server(), {.certificate_authority = trusted}, "not trusted"},
      {"the system's roots", ca.server(), {}, "not trusted"},
      {"another address",
       ca.server({"10.0.0.1"}),
       {.certificate_authority = trusted},
       "IP address mismatch"},
      {"tls-server-name",
       ca.server({"api.test"}),
       {.certificate_authority = trusted, .tls_server_name = "api.test"},
       ""},
      {"a wrong tls-server-name",
       ca.server(),
       {.certificate_authority = trusted, .tls_server_name = "api.test"},
       "hostname mismatch"},
      {"expired",
       ca.issue({.common_name = "old", .hosts = {"127.0.0.1"}, .lifetime = -1min}),
       {.certificate_authority = trusted},
       "expired"},
      {"verification off", stranger.server({"x"}), {.insecure_skip_tls_verify = true}, ""},
  };
  const Runner runner;
  for (Row row : rows) {
    CAPTURE(row.name);
    const Site site{runner, echo, with_tls(row.shown)};
    row.config.server = site.server.url();
    const auto response = Caller{runner, row.config}.get();
    if (row.complaint.empty()) {
      CHECK(must(response).ok());
    } else {
      CHECK(response.is(Errc::unreachable));
      CHECK(contains(error_of(response).text(), row.complaint));
      CHECK(site.seen().empty());
    }
  }
}

TEST_CASE("SNI carries a name and never an address", "[credentials]") {
  const std::string name = GENERATE("", "api.test");
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{
      runner,
      {.server = listener.url("https"), .tls_server_name = name, .insecure_skip_tls_verify = true}};
  const auto call = caller.start({.timeout = patience});
  const auto peer = listener.accept();
  const std::string record = peer.read(5);
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(record[at]); };
  const std::string hello = peer.read(byte(3) * std::size_t{256} + byte(4));
  CHECK(contains(hello, "api.test") == !name.empty());
  CHECK_FALSE(contains(hello, "127.0.0.1"));
}

TEST_CASE("an IPv6 server is bracketed in Host and bare in its certificate", "[credentials]") {
  const Runner runner;
  if (!HttpServer::listen(runner.executor(), {.listen = "[::1]:0"})) {
    WARN("skipped: this machine has no IPv6 loopback");
    return;
  }
  const CertificateAuthority ca;
  const Site site{runner, echo, with_tls(ca.server({"::1"}), {.listen = "[::1]:0"})};
  must(Caller{runner, site.config(ca)}.get());
  CHECK(site.last_header("Host") == "[::1]:" + std::to_string(site.server.port()));
}

TEST_CASE("credentials go only over https, and a request's own win", "[credentials]") {
  const Runner runner;
  const CertificateAuthority ca;
  const Site plain{runner};
  must(Caller{runner, {.server = plain.server.url(), .token = {.data = "t"}}}.get());
  CHECK(plain.last_header("Authorization").empty());

  const Site secure{runner, echo, with_tls(ca.server())};
  auto config = secure.config(ca);
  config.username = "me";
  config.password = "pw";
  const Caller caller{runner, config};
  must(caller.get());
  CHECK(secure.last_header("Authorization") == "Basic bWU6cHc=");
  must(caller.send({.headers = {{"authorization", "Own"}}}));
  CHECK(secure.last_header("Authorization") == "Own");
}

TEST_CASE("a 401 has the token file read again, through a swapped symlink", "[credentials]") {
  const Runner runner;
  const TempDir dir;
  const CertificateAuthority ca;
  const Site site{runner, wants_good_token, with_tls(ca.server())};
  std::filesystem::create_symlink(dir.write("first", "stale\n"), dir / "token");
  auto config = site.config(ca);
  config.token.file = dir / "token";
  const Caller caller{runner, config};
  CHECK(must(caller.send({.method = Method::post})).status == 401);
  CHECK(site.seen().size() == 1);

  std::filesystem::remove(dir / "token");
  std::filesystem::create_symlink(dir.write("second", "\xEF\xBB\xBFgood\r\n"), dir / "token");
  CHECK(must(caller.send({.method = Method::post})).status == 200);
  CHECK(site.seen().size() == 3);
}

TEST_CASE("files are read again each minute, and a bad read changes nothing", "[credentials]") {
  const TempDir dir;
  const LogCapture log;
  const CertificateAuthority ca;
  const KeyPair first = ca.client("first");
  const KeyPair second = ca.client("second");
  const auto credentials = must(wire::Credentials::create(
      {.server = "https://api.test",
       .certificate_authority = {.file = dir.write("ca", ca.certificate())},
       .client_certificate = {.file = dir.write("crt", first.certificate)},
       .client_key = {.file = dir.write("key", first.key)},
       .token = {.file = dir / "token", .data = "hush-inline"}},
      log.logger()));
  TimePoint now = std::chrono::steady_clock::now();
  const auto original = credentials->at(now);
  CHECK(original->authorization == "Bearer hush-inline");

  dir.write("token", "hush-file");
  CHECK(credentials->at(now) == original);
  const auto renewed = credentials->at(now += 61s);
  CHECK(renewed->authorization == "Bearer hush-file");
  CHECK(renewed->tls == original->tls);

  dir.write("token", "hush\nhush");
  dir.write("key", second.key);
  CHECK((*credentials->at(now += 61s) == *renewed));
  dir.write("token", "");
  dir.write("crt", second.certificate);
  dir.write("ca", "");
  CHECK((*credentials->at(now += 61s) == *renewed));
  dir.write("ca", ca.certificate());
  CHECK(credentials->at(now += 61s)->tls != original->tls);

  CHECK(contains(log.text(), "does not match"));
  CHECK(contains(log.text(), "line break"));
  CHECK_FALSE(contains(log.text(), "hush"));
  CHECK_FALSE(contains(log.text(), second.key.substr(40, 20)));
}

TEST_CASE("a rotated CA is picked up at the first failed handshake", "[credentials]") {
  const Runner runner;
  const TempDir dir;
  const CertificateAuthority old_ca{"old"};
  const CertificateAuthority new_ca{"new"};
  const Site site{runner, echo, with_tls(new_ca.server())};
  const Caller caller{runner,
                      {.server = site.server.url(),
                       .certificate_authority = {.file = dir.write("ca", old_ca.certificate())}}};
  CHECK(caller.get().is(Errc::unreachable));
  dir.write("ca", new_ca.certificate());
  CHECK(must(caller.send({.method = Method::post})).ok());
}

TEST_CASE("a rotated client certificate replaces pooled connections", "[credentials]") {
  const Runner runner;
  const TempDir dir;
  const CertificateAuthority ca;
  const CertificateAuthority middle = ca.intermediate("middle");
  std::atomic<bool> first_expired = false;
  const Site site{runner,
                  [&](ServerRequest request) -> Reply {
                    const bool refuse = first_expired && request.client_name == "first";
                    co_return ServerResponse::text(refuse ? 401 : 200, request.client_name);
                  },
                  with_tls(ca.server(), {.client_authority = {.data = ca.certificate()}})};
  const auto issue = [&](const char* name) {
    const KeyPair pair = middle.client(name);
    return dir.write("both.pem", pair.key + pair.certificate);
  };
  auto config = site.config(ca);
  CHECK_FALSE(Caller{runner, config}.get().has_value());
  config.client_certificate.file = config.client_key.file = issue("first");
  const Caller caller{runner, config};
  CHECK(must(caller.get()).body == "first");
  issue("second");
  first_expired = true;
  CHECK(must(caller.get()).body == "second");
}

TEST_CASE("a server tries each of its clients' CAs that share a subject", "[credentials]") {
  const Runner runner;
  const TempDir dir;
  const CertificateAuthority ca{"twin"};
  const std::string old =
      run_command({.args = {"openssl", "req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt",
                            "ec_paramgen_curve:P-256", "-subj", "/CN=twin", "-keyout", dir / "key",
                            "-addext", "subjectKeyIdentifier=none", "-addext",
                            "authorityKeyIdentifier=none"}})
          .out;
  REQUIRE(contains(old, "BEGIN CERTIFICATE"));
  const Site site{runner, echo,
                  with_tls(ca.server(), {.client_authority = {.data = old + ca.certificate()}})};
  const auto admits = [&](const KeyPair& pair) {
    auto config = site.config(ca);
    config.client_certificate.data = pair.certificate;
    config.client_key.data = pair.key;
    return Caller{runner, config}.get().has_value();
  };
  CHECK(admits(ca.client("ada")));
  CHECK_FALSE(admits(CertificateAuthority{"twin"}.client("ada")));
}

TEST_CASE("impersonation becomes headers", "[credentials]") {
  const Runner runner;
  const Site site{runner};
  auto config = site.config();
  config.impersonate = {
      .user = "ada", .uid = "7", .groups = {"a", "b"}, .extra = {{"x.io/k", {"v"}}}};
  must(Caller{runner, config}.get());
  std::string lines;
  const ServerRequest request = site.seen().at(0);
  for (const auto& [name, value] : request.headers) {
    if (name.starts_with("Impersonate-"))
      lines.append(name, 12).append("=").append(value).append(" ");
  }
  CHECK(lines == "User=ada Uid=7 Group=a Group=b Extra-x.io%2Fk=v ");

  config.impersonate.user = "ada\r\nImpersonate-Group: system:masters";
  CHECK(Transport::create(runner.executor(), config).is(Errc::bad_input));
}

}  // namespace keelson::transport_test
