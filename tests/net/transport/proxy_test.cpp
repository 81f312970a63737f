#include <keelson/text.hpp>
#include "net/http/connection.hpp"
#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

namespace keelson::transport_test {
namespace {

using namespace std::string_literals;

Task<Result<void>> forward_bytes(wire::Connection& from, wire::Connection& to) {
  for (;;) {
    if (auto filled = co_await from.fill(); !filled) co_return filled;
    if (auto sent = co_await to.write(from.buffered()); !sent) co_return sent;
    from.consume(from.buffered().size());
  }
}

}  // namespace

TEST_CASE("TLS runs inside a proxy's tunnel, and the proxy resolves the name", "[proxy]") {
  const bool socks = GENERATE(false, true);
  const Runner runner;
  const CertificateAuthority ca;
  const Site site{runner, echo, with_tls(ca.server({"api.invalid"}))};
  const auto listener = RawSocket::listen();
  const Caller caller{
      runner,
      {.server = "https://api.invalid:6443",
       .certificate_authority = {.data = ca.certificate()},
       .proxy_url = (socks ? "socks5" : "http") + "://me:p%40ss@"s + listener.url().substr(7),
       .token = {.data = "for-the-server"}}};
  const auto call = caller.start({.headers = {{"Connection", "close"}}, .timeout = patience});

  const auto client = listener.accept();
  if (socks) {
    CHECK(client.read(4) == "\5\2\0\2"s);
    client.write("\5\2");
    CHECK(client.read(9) == "\1\2me\4p@ss");
    client.write("\1\0"s);
    CHECK(client.read(18) == "\5\1\0\3\13api.invalid\x19\x2b"s);
    client.write("\5\0\0\1\0\0\0\0\0\0"s);
  } else {
    CHECK(client.read_until() ==
          "CONNECT api.invalid:6443 HTTP/1.1\r\nHost: api.invalid:6443\r\n"
          "Proxy-Authorization: Basic " +
              encode_base64("me:p@ss") + "\r\n\r\n");
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  }
  client.splice(RawSocket::connect(site.server.port()));
  must(call.join());
  CHECK(site.last_header("Authorization") == "Bearer for-the-server");
  CHECK(site.last_header("Proxy-Authorization").empty());
}

TEST_CASE("a plain request goes to the proxy whole, with no tunnel", "[proxy]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner,
                      {.server = "http://api.invalid:8001/k8s",
                       .proxy_url = "http://me:p@ss@" + listener.url().substr(7)}};
  const auto call = caller.start({.target = "/version", .timeout = patience});
  const auto client = listener.accept();
  const std::string head = client.read_until();
  CHECK(head.starts_with("GET http://api.invalid:8001/k8s/version HTTP/1.1\r\n"));
  CHECK(contains(head, "Proxy-Authorization: Basic " + encode_base64("me:p@ss")));
  client.write("HTTP/1.1 204 No Content\r\n\r\n");
  must(call.join());
}

TEST_CASE("an https proxy carries TLS inside TLS", "[proxy]") {
  using Tcp = boost::asio::ip::tcp;
  const Runner runner;
  const CertificateAuthority ca;
  const Site site{runner, echo, with_tls(ca.server({"api.invalid"}))};
  const KeyPair pair = ca.server();
  const auto tls =
      must(wire::make_server_context({.certificate = {pair.certificate}, .key = {pair.key}}));
  const auto loopback = boost::asio::ip::address_v4::loopback();
  Tcp::acceptor acceptor{runner.executor(), {loopback, 0}};
  const std::string proxy_url =
      "https://127.0.0.1:" + std::to_string(acceptor.local_endpoint().port());
  const auto proxy = runner.start([&]() -> Task<Result<void>> {
    wire::Connection client{co_await acceptor.async_accept(boost::asio::use_awaitable)};
    must(co_await client.accept_tls(tls));
    while (!client.buffered().ends_with("\r\n\r\n")) must(co_await client.fill());
    client.consume(client.buffered().size());
    must(co_await client.write("HTTP/1.1 200 OK\r\n\r\n"));
    Tcp::socket socket{runner.executor()};
    socket.connect({loopback, site.server.port()});
    wire::Connection server{std::move(socket)};
    const TaskGroup both;
    both.spawn(co_await boost::asio::this_coro::executor, forward_bytes(client, server));
    both.spawn(co_await boost::asio::this_coro::executor, forward_bytes(server, client));
    co_return co_await both.join();
  });

  const Caller caller{runner,
                      {.server = "https://api.invalid",
                       .certificate_authority = {.data = ca.certificate()},
                       .proxy_url = proxy_url}};
  const std::string body(900'000, 'b');
  CHECK((must(caller.send({.method = Method::post, .body = body})).body == body));
  CHECK(must(caller.get()).body == "ok");
}

TEST_CASE("a proxy's refusal is reported without its password", "[proxy]") {
  const Runner runner;
  const Site proxy{runner};
  const std::string address = proxy.server.url().substr(7);
  const Caller caller{runner, {.server = "https://api.invalid", .proxy_url = "me:hush@" + address}};
  const Error error = error_of(caller.get());
  CHECK(error.code == Errc::unreachable);
  CHECK(error.text() == "connecting to api.invalid:443 through " + address +
                            ": the proxy answered CONNECT with 501");
}

}  // namespace keelson::transport_test
