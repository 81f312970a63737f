#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

namespace keelson::transport_test {
namespace {

RawSocket client_that_sent(const Site& site, std::string_view bytes) {
  auto client = RawSocket::connect(site.server.port());
  client.write(bytes);
  return client;
}

std::string post_of(std::size_t declared, std::size_t sent, std::string_view path = "/") {
  return fmt::format("POST {} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", path, declared,
                     std::string(sent, 'x'));
}

/// Far more than a socket's buffers hold, for "/large".
Reply large_or_echo(ServerRequest request) {
  if (request.target != "/large") co_return co_await echo(std::move(request));
  co_return ServerResponse{.body = std::string(std::size_t{32} << 20U, 'x')};
}

/// Answers a request for "/held" once the gate opens, and others at once.
HttpHandler held_by(const Gate& gate) {
  return [gate](ServerRequest request) -> Reply {
    if (request.target == "/held") std::ignore = co_await gate.wait();
    co_return ServerResponse::text(200, "ok");
  };
}

constexpr std::string_view start_of_handshake{"\x16\x03\x01\x02\x00\x01", 6};

}  // namespace

TEST_CASE("slow and idle clients are dropped", "[http-server]") {
  const Runner runner;
  SECTION("one that never finishes its request") {
    const Site site{runner, echo, {.io_timeout = 100ms, .idle_timeout = 1h}};
    CHECK(client_that_sent(site, "").read_to_end().empty());
    CHECK(client_that_sent(site, post_of(9, 4)).read_to_end().empty());
  }
  SECTION("one that keeps sending, a byte at a time") {
    const Site site{runner, echo, {.io_timeout = 100ms, .idle_timeout = 1h}};
    for (const std::string& start : {std::string{"GET / HTTP/1.1\r\nX: "}, post_of(1'000'000, 0)}) {
      const auto client = client_that_sent(site, start);
      CHECK(eventually([&] { return client.write("x"), client.readable(); }));
      CHECK(client.read_to_end().empty());
    }
  }
  SECTION("one that never finishes its handshake") {
    const Site site{
        runner, echo,
        with_tls(CertificateAuthority{}.server(), {.io_timeout = 100ms, .idle_timeout = 1h})};
    CHECK_NOTHROW(client_that_sent(site, start_of_handshake).read_to_end());
  }
  SECTION("one that idles") {
    const Site site{runner, echo, {.io_timeout = 1h, .idle_timeout = 100ms}};
    CHECK(client_that_sent(site, "GET / HTTP/1.1\r\n\r\n").read_to_end().ends_with("ok"));
  }
  SECTION("one that does not read") {
    std::atomic<bool> gave_up = false;
    const auto flood = [&](BodyWriter& body) -> Task<Result<void>> {
      const std::string block(1U << 20U, 'x');
      Result<void> sent;
      while (sent) sent = co_await body.write(block);
      gave_up = true;
      co_return sent;
    };
    const Site site{runner,
                    [&](ServerRequest) -> Reply { co_return ServerResponse{.stream = flood}; },
                    {.io_timeout = 1s}};
    const auto client = client_that_sent(site, "GET / HTTP/1.1\r\n\r\n");
    CHECK(eventually([&] { return gave_up.load(); }));
  }
}

TEST_CASE("a header is held to its limit however it arrives", "[http-server]") {
  const Runner runner;
  const Site site{runner, echo, {.max_header_bytes = 100}};
  for (const std::string_view start :
       {"GET / HTTP/1.1\r\n", "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n"}) {
    const auto client = client_that_sent(site, start);
    std::size_t lines = 0;
    REQUIRE(eventually([&] {
      if (lines++ < 10) client.write("Name: of a field\r\n");
      return client.readable();
    }));
    const std::string answer = client.read_to_end();
    CHECK(answer.starts_with("HTTP/1.1 431"));
    CHECK(answer.ends_with("the header is larger than the limit of 100 bytes\n"));
  }
}

TEST_CASE("clients that keep a full port waiting give way to a newcomer", "[http-server]") {
  const Runner runner{2};
  const HttpServerOptions full{
      .max_connections = 2, .io_timeout = 1h, .idle_timeout = 1h, .crowded_timeout = 50ms};
  const std::string stall = GENERATE(as<std::string>{}, "", "GET / HTTP/1.1\r\nX:", post_of(9, 4),
                                     "GET / HTTP/1.1\r\n\r\n", "GET /large HTTP/1.1\r\n\r\n");
  CAPTURE(stall);
  const Site site{runner, large_or_echo, full};
  const std::array stalled{client_that_sent(site, stall), client_that_sent(site, stall),
                           client_that_sent(site, stall)};
  CHECK(must(Caller{runner, site.config()}.get()).body == "ok");
}

TEST_CASE("unfinished handshakes give way to a newcomer", "[http-server]") {
  const Runner runner;
  const CertificateAuthority ca;
  const Site site{runner, echo, with_tls(ca.server(), {.max_connections = 2, .io_timeout = 1h})};
  const std::array stalled{client_that_sent(site, start_of_handshake), client_that_sent(site, "")};
  CHECK(must(Caller{runner, site.config(ca)}.get()).body == "ok");
}

TEST_CASE("only the slowest client is dropped, and only for a newcomer", "[http-server]") {
  const Runner runner;
  const Site site{runner, echo, {.max_connections = 2, .io_timeout = 1h, .crowded_timeout = 1s}};
  const auto older = client_that_sent(site, "");
  const auto younger = client_that_sent(site, "");
  CHECK(consistently([&] { return !older.readable(); }, 1200ms));
  CHECK(client_that_sent(site, post_of(0, 0)).read_to_end().ends_with("ok"));
  CHECK(older.read_to_end().empty());
  younger.write(post_of(0, 0));
  CHECK(younger.read_to_end().ends_with("ok"));
}

TEST_CASE("a request being handled keeps its place, but is the last there", "[http-server]") {
  const Runner runner;
  const Gate release;
  const Site site{runner, held_by(release), {.max_connections = 1, .crowded_timeout = 1ms}};
  const auto first = client_that_sent(site, "GET /held HTTP/1.1\r\n\r\n");
  REQUIRE(eventually([&] { return site.seen().size() == 1; }));
  const auto second = client_that_sent(site, post_of(0, 0));
  CHECK(consistently([&] { return !first.readable() && !second.readable(); }, 100ms));
  release.open();
  CHECK(first.read_to_end().ends_with("ok"));
  CHECK(second.read_to_end().ends_with("ok"));
}

TEST_CASE("a client that is never slow does not keep a full port to itself", "[http-server]") {
  const Runner runner;
  const Site site{runner, echo, {.max_connections = 1, .crowded_timeout = 1h}};
  const auto busy = client_that_sent(site, "");
  const auto newcomer = client_that_sent(site, post_of(0, 0));
  CHECK(eventually([&] {
    busy.write("GET / HTTP/1.1\r\n\r\n");
    return contains(busy.read_until("ok"), "Connection: close");
  }));
  CHECK(newcomer.read_to_end().ends_with("ok"));
}

TEST_CASE("the bodies that a port holds are bounded together", "[http-server]") {
  const Runner runner;
  const Gate release;
  const Site site{runner,
                  held_by(release),
                  {.max_body_bytes = 100, .max_held_body_bytes = 150, .crowded_timeout = 10ms}};
  const auto post = [&](std::size_t size) {
    return client_that_sent(site, post_of(size, size)).read_to_end();
  };
  SECTION("one that is being handled stays") {
    const auto first = client_that_sent(site, post_of(100, 100, "/held"));
    REQUIRE(eventually([&] { return site.seen().size() == 1; }));
    CHECK(post(50).ends_with("ok"));
    CHECK(post(51).starts_with("HTTP/1.1 503"));
    release.open();
    CHECK(first.read_to_end().ends_with("ok"));
    CHECK(post(100).ends_with("ok"));
  }
  SECTION("one that has stalled gives way") {
    const auto stalled = client_that_sent(site, post_of(100, 99));
    CHECK(eventually([&] { return post(100).ends_with("ok") && stalled.readable(); }));
  }
}

}  // namespace keelson::transport_test
