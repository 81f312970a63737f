#include "net/http/parser.hpp"
#include "net/http/pool.hpp"
#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

#include <zlib.h>

#include <random>

namespace keelson::transport_test {
namespace {

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::vector<Bytef> in(text.begin(), text.end());
  std::vector<Bytef> out(deflateBound(&stream, in.size()));
  stream.next_in = in.data();
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = out.data();
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, Z_FINISH);
  text.assign(out.data(), stream.next_out);
  deflateEnd(&stream);
  return text;
}

/// What a transport makes of these bytes, followed by the end of the connection.
Result<HttpResponse> answered_with(const std::string& bytes, Method method = Method::get) {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const std::jthread server{[&] {
    const auto peer = listener.accept();
    peer.read_until();
    peer.write(bytes);
  }};
  return Caller{runner, {.server = listener.url()}, {.max_body_bytes = 1'000'000}}.send(
      {.method = method});
}

std::string gzip_reply(const std::string& body) {
  return fmt::format("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: {}\r\n\r\n{}",
                     body.size(), body);
}

}  // namespace

TEST_CASE("every framing of a response is read", "[transport]") {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string large(500'000, 'z');
  const std::vector<std::pair<std::string, std::string>> rows{
      {ok + "Content-Length: 0\r\n\r\n", ""},
      {ok + "Transfer-Encoding: chunked\r\n\r\n1;x=y\r\na\r\n2\r\nbc\r\n0\r\nT: v\r\n\r\n", "abc"},
      {"HTTP/1.0 200 OK\r\n\r\nto the end", "to the end"},
      {"HTTP/1.1 100 Continue\r\n\r\n" + ok + "Content-Length: 1\r\n\r\na", "a"},
      {"HTTP/1.1 304 Not Modified\r\nContent-Length: 7\r\n\r\n", ""},
      {ok + "Warning: " + std::string(30'000, 'w') + "\r\nContent-Length: 1\r\n\r\na", "a"},
      {gzip_reply(gzipped(large)), large},
      {gzip_reply(gzipped("two ") + gzipped("members")), "two members"},
      {gzip_reply(""), ""},
  };
  for (const auto& [bytes, body] : rows) {
    CAPTURE(bytes.substr(0, 80));
    CHECK((must(answered_with(bytes)).body == body));
  }
  CHECK(must(answered_with(ok + "Content-Length: 7\r\n\r\n", Method::head)).body.empty());
}

TEST_CASE("a broken or oversized response is an error", "[transport]") {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::vector<std::pair<std::string, Errc>> rows{
      {"", Errc::disconnected},
      {ok, Errc::disconnected},
      {ok + "Content-Length: 9\r\n\r\nhalf", Errc::disconnected},
      {ok + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n", Errc::disconnected},
      {ok + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", Errc::malformed},
      {"SSH-2.0-OpenSSH\r\n\r\n", Errc::malformed},
      {ok + "X: " + std::string(70'000, 'x') + "\r\n\r\n", Errc::malformed},
      {ok + "\r\n" + std::string(1'000'001, 'x'), Errc::malformed},
      {gzip_reply("not gzip at all"), Errc::malformed},
      {gzip_reply(gzipped("cut short").substr(0, 15)), Errc::malformed},
      {gzip_reply(gzipped(std::string(5'000'000, '0'))), Errc::malformed},
  };
  for (const auto& [bytes, code] : rows) {
    CAPTURE(bytes.substr(0, 80));
    const Error error = error_of(answered_with(bytes));
    CHECK(error.code == code);
    CHECK(error.http_status == 0);
  }
}

TEST_CASE("a response parses the same wherever its bytes are split", "[transport]") {
  const std::string wire_bytes =
      "HTTP/1.1 200 OK\r\nA: b\r\nTransfer-Encoding: chunked\r\n\r\n"
      "3\r\né\n\r\n10\r\n0123456789abcdef\r\n2\r\n\r\n\r\n0\r\n\r\n";
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::minstd_rand random{seed};
    const auto parser = wire::MessageParser::create(wire::MessageParser::Expect::response, 1000);
    std::string buffered;
    std::string body;
    for (std::size_t at = 0; at < wire_bytes.size();) {
      const std::size_t size = 1 + random() % 12;
      buffered += wire_bytes.substr(at, size);
      at += size;
      for (int pass = 0; pass < 2; ++pass) buffered.erase(0, must(parser->feed(buffered, body)));
    }
    CAPTURE(seed);
    REQUIRE(parser->done());
    REQUIRE(body == "é\n0123456789abcdef\r\n");
    REQUIRE(parser->head().headers.size() == 2);
  }
}

TEST_CASE("gzip is asked for on GETs unless it is turned off", "[transport]") {
  const Runner runner;
  const Site site{runner};
  const Caller caller{runner, site.config()};
  must(caller.get());
  CHECK(site.last_header("Accept-Encoding") == "gzip");
  must(caller.send({.method = Method::post}));
  CHECK(site.last_header("Accept-Encoding").empty());
  must(Caller{runner, {.server = site.server.url(), .disable_compression = true}}.get());
  CHECK(site.last_header("Accept-Encoding").empty());
}

TEST_CASE("a stream gives all that has arrived, and then how it ended", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}};
  auto accepted = std::async(std::launch::async, [&] {
    auto peer = listener.accept();
    peer.read_until();
    peer.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n");
    return peer;
  });
  auto stream = must(runner.run(caller.transport->open({.timeout = patience})));
  auto peer = accepted.get();
  CHECK(must(runner.run(stream->read())) == "ab");

  SECTION("a clean end frees the connection for the next request") {
    peer.write("0\r\n\r\n");
    CHECK(must(runner.run(stream->read())).empty());
    const auto next = caller.start({.target = "/next"});
    CHECK(contains(peer.read_until(), "/next"));
  }
  SECTION("a cut is a disconnect, after the bytes before it") {
    peer.write("9\r\npart");
    peer.close();
    CHECK(must(runner.run(stream->read())) == "part");
    CHECK(runner.run(stream->read()).is(Errc::disconnected));
    CHECK(runner.run(stream->read()).is(Errc::disconnected));
  }
  SECTION("a blocked read can be cancelled, which closes the connection") {
    const auto reading =
        runner.start([&]() -> Task<Result<void>> { co_return (co_await stream->read()).error(); });
    CHECK(consistently([&] { return !reading.done(); }, 50ms));
    reading.cancel();
    CHECK(reading.join().is(Errc::cancelled));
    CHECK(peer.read_to_end().empty());
  }
  SECTION("dropping the stream closes the connection") {
    stream.reset();
    CHECK(peer.read_to_end().empty());
  }
}

TEST_CASE("a stream that falls silent without closing ends at its deadline", "[transport]") {
  const Runner runner;
  const Site site{runner, [](ServerRequest) -> Reply {
                    co_return ServerResponse{.stream = [](BodyWriter&) { return sleep_for(1h); }};
                  }};
  const Caller caller{runner, site.config()};
  const auto stream = runner.run(caller.transport->open({.timeout = 500ms}));
  CHECK((stream ? error_of(runner.run((*stream)->read())) : stream.error()).code ==
        Errc::timed_out);
}

TEST_CASE("a compressed stream has no total limit and comes in bounded pieces", "[transport]") {
  const Runner runner;
  const std::string packed = gzipped(std::string(20'000'000, '0'));
  const Site site{runner, [&](ServerRequest) -> Reply {
                    co_return ServerResponse{.headers = {{"Content-Encoding", "gzip"}},
                                             .body = packed};
                  }};
  const Caller caller{runner, site.config(), {.max_body_bytes = 1000}};
  const auto stream = must(runner.run(caller.transport->open({.timeout = patience})));
  std::size_t total = 0;
  std::size_t largest = 0;
  for (std::size_t size = 0; (size = must(runner.run(stream->read())).size()) > 0; total += size) {
    largest = std::max(largest, size);
  }
  CHECK(total == 20'000'000);
  CHECK(largest <= 65'536);
}

TEST_CASE("the pool retires a connection that has been idle too long", "[transport]") {
  boost::asio::io_context context;
  const auto listener = RawSocket::listen();
  wire::Socket socket{context};
  socket.connect({boost::asio::ip::address_v4::loopback(), listener.port()});
  wire::Pool pool{1};
  const TimePoint start;
  pool.put(std::make_unique<wire::Connection>(std::move(socket)), nullptr, start);
  auto connection = pool.take(nullptr, start + 45s);
  REQUIRE(connection);

  int keep_alive = 0;
  socklen_t size = sizeof keep_alive;
  ::getsockopt(connection->descriptor(), SOL_SOCKET, SO_KEEPALIVE, &keep_alive, &size);
  CHECK(keep_alive == 1);

  pool.put(std::move(connection), nullptr, start);
  CHECK_FALSE(pool.take(nullptr, start + 60s));
  CHECK(listener.accept().read_to_end().empty());
}

}  // namespace keelson::transport_test
