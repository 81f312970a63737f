#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

namespace keelson::transport_test {
namespace {

std::string raw_answer(const Site& site, std::string_view request) {
  const auto client = RawSocket::connect(site.server.port());
  client.write(request);
  return client.read_to_end();
}

}  // namespace

TEST_CASE("a handler sees the request, its query and its peer", "[http-server]") {
  const Runner runner;
  const Site site{runner};
  must(Caller{runner, site.config()}.send(
      {.method = Method::delete_, .target = "/a%2Fb?x=1+2%26&flag&x=%zz", .body = "b"}));
  const ServerRequest request = site.seen().at(0);
  CHECK(request.method == Method::delete_);
  CHECK(request.path() == "/a%2Fb");
  CHECK(request.query_all("x") == std::vector<std::string>{"1 2&", "%zz"});
  CHECK(request.query("flag") == "");
  CHECK_FALSE(request.query("absent"));
  CHECK(request.body == "b");
  CHECK(request.peer_address == "127.0.0.1");
  CHECK(request.peer_is_loopback);
}

TEST_CASE("pipelined, chunked and HEAD requests share a connection", "[http-server]") {
  const Runner runner;
  const Site site{runner, [](ServerRequest request) -> Reply {
                    co_return ServerResponse{.body = request.body + "!"};
                  }};
  CHECK(raw_answer(site,
                   "POST / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
                   "2\r\nhi\r\n0\r\n\r\n"
                   "HEAD / HTTP/1.1\r\n\r\n"
                   "GET / HTTP/1.0\r\n\r\n") ==
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nhi!"
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n"
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 1\r\n\r\n!");
}

TEST_CASE("a bad or oversized request is refused and never handled", "[http-server]") {
  const Runner runner;
  const Site site{runner, echo, {.max_header_bytes = 200, .max_body_bytes = 10}};
  const std::vector<std::pair<std::string, std::string>> rows{
      {"nonsense\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", "400"},
      {"BREW / HTTP/1.1\r\n\r\n", "501"},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\nGET / HTTP/1.1\r\n\r\n", "501"},
      {"GET / HTTP/1.1\r\nX: " + std::string(300, 'x') + "\r\n\r\n", "431"},
      {"POST / HTTP/1.1\r\nContent-Length: 11\r\n\r\n", "413"},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nb\r\n01234567890\r\n", "413"},
  };
  for (const auto& [request, status] : rows) {
    CAPTURE(request);
    CHECK(raw_answer(site, request).substr(9, 3) == status);
  }
  const Caller caller{runner, site.config()};
  CHECK(must(caller.send({.method = Method::post, .body = std::string(8'000'000, 'x')})).status ==
        413);
  CHECK(site.seen().empty());
}

TEST_CASE("a handler's failure is logged, and the client learns nothing of it", "[http-server]") {
  const Runner runner;
  const LogCapture log;
  const Site site{runner,
                  [](ServerRequest request) -> Reply {
                    if (request.target == "/throw") throw std::runtime_error{"thrown detail"};
                    if (request.target == "/error")
                      co_return Error{Errc::failed, "returned detail"};
                    if (request.target == "/gone") co_return ServerResponse{.hang_up = true};
                    co_return ServerResponse{.headers = {{"X", "a\r\nInjected: 1"}}};
                  },
                  {.log = log.logger()}};
  const Caller caller{runner, site.config()};
  for (const char* target : {"/throw", "/error", "/inject"}) {
    const auto response = must(caller.get(target));
    CHECK(response.status == 500);
    CHECK(response.body == "internal error\n");
  }
  CHECK(contains(log.text(), "thrown detail"));
  CHECK(contains(log.text(), "returned detail"));
  CHECK(caller.get("/gone").is(Errc::disconnected));
}

TEST_CASE("a streamed body ends cleanly, is cut short, or is cancelled", "[http-server]") {
  const Runner runner{2};
  const CertificateAuthority ca;
  std::atomic<bool> cancelled = false;
  const auto handler = [&](ServerRequest request) -> Reply {
    const auto stream = [&, target = request.target](BodyWriter& body) -> Task<Result<void>> {
      if (auto sent = co_await body.write("b"); !sent) co_return sent;
      if (target == "/cut") co_return Error{Errc::failed, "on purpose"};
      if (target == "/endless") cancelled = (co_await sleep_for(1h)).is(Errc::cancelled);
      co_return Result<void>{};
    };
    co_return ServerResponse{.body = "a", .stream = stream};
  };
  const Site site{runner, handler, with_tls(ca.server())};
  const Caller caller{runner, site.config(ca)};
  CHECK(must(caller.get()).body == "ab");
  CHECK(must(caller.send({.method = Method::post})).body == "ab");
  CHECK(caller.get("/cut").is(Errc::disconnected));

  auto stream = must(runner.run(caller.transport->open({.target = "/endless"})));
  while (!must(runner.run(stream->read())).ends_with('b')) CHECK_FALSE(cancelled);
  stream.reset();
  CHECK(eventually([&] { return cancelled.load(); }));
}

TEST_CASE("stopping frees the port and joins the handlers, after any grace", "[http-server]") {
  const bool graceful = GENERATE(false, true);
  const Runner runner{2};
  const Gate release;
  std::atomic<bool> returned = false;
  const Site site{runner,
                  [&](ServerRequest) -> Reply {
                    const auto waited = co_await release.wait();
                    returned = true;
                    if (!waited) co_return waited.error();
                    co_return ServerResponse{};
                  },
                  {.shutdown_grace = graceful ? 1h : 0h}};
  const auto idle = RawSocket::connect(site.server.port());
  const Caller caller{runner, site.config()};
  const auto call = caller.start({.method = Method::post, .timeout = patience});
  REQUIRE(eventually([&] { return !site.seen().empty(); }));
  site.running.cancel();
  if (graceful) {
    CHECK(consistently([&] { return !site.running.done(); }, 100ms));
    release.open();
  }
  CHECK(site.running.join().is(Errc::cancelled));
  CHECK(returned);
  CHECK(call.join().has_value() == graceful);
  CHECK(idle.read_to_end().empty());
  CHECK(HttpServer::listen(runner.executor(), {.listen = site.server.url().substr(7)}).has_value());
}

TEST_CASE("an address that cannot be used is bad input", "[http-server]") {
  const Runner runner;
  const auto taken = RawSocket::listen();
  for (const std::string& address :
       {taken.url().substr(7), std::string{"8080"}, std::string{"::1:80"},
        std::string{"127.0.0.1:65536"}, std::string{"127.0.0.1:"}, std::string{"[[::1]]:80"}}) {
    const Error error = error_of(HttpServer::listen(runner.executor(), {.listen = address}));
    CHECK(error.code == Errc::bad_input);
    CHECK(contains(error.text(), address));
  }
}

TEST_CASE("the certificate is reloaded, and half a rotation keeps the old one", "[http-server]") {
  const Runner runner;
  const TempDir dir;
  const LogCapture log;
  const Metrics metrics;
  const CertificateAuthority old_ca{"old"};
  const CertificateAuthority new_ca{"new"};
  const KeyPair before = old_ca.server();
  const KeyPair after = new_ca.server();
  const Site site{runner,
                  echo,
                  {.certificate = {.file = dir.write("tls.crt", before.certificate)},
                   .key = {.file = dir.write("tls.key", before.key)},
                   .reload_interval = 0s,
                   .log = log.logger(),
                   .metrics = metrics}};
  dir.write("tls.crt", after.certificate);
  CHECK(Caller{runner, site.config(old_ca)}.get().has_value());
  CHECK(contains(log.text(), "does not match"));
  CHECK(metrics.counter("certwatcher_read_certificate_errors_total", "").value() == 1);

  dir.write("tls.key", after.key);
  CHECK(Caller{runner, site.config(new_ca)}.get().has_value());
  CHECK(Caller{runner, site.config(old_ca)}.get().is(Errc::unreachable));
}

}  // namespace keelson::transport_test
