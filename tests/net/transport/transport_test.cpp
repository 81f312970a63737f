#include <keelson/testkit/port.hpp>
#include "net/transport/fixture.hpp"
#include "net/transport/raw_socket.hpp"

namespace keelson::transport_test {
namespace {

constexpr std::string_view ok_reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

/// Leaves one connection in the pool, and returns the server's end of it.
RawSocket pool_a_connection(const Caller& caller, const RawSocket& listener) {
  const auto call = caller.start({.timeout = patience});
  RawSocket peer = listener.accept();
  peer.read_until();
  peer.write(ok_reply);
  must(call.join());
  return peer;
}

}  // namespace

TEST_CASE("bodies of any size make the round trip, over TLS or not", "[transport]") {
  const bool tls = GENERATE(false, true);
  const Runner runner{2};
  const CertificateAuthority ca;
  const HttpServerOptions roomy{.max_body_bytes = 32U << 20U};
  const Site site{runner, echo, tls ? with_tls(ca.server(), roomy) : roomy};
  const Caller caller{runner, site.config(ca)};
  for (const std::size_t size : {1U, 16'384U, 65'536U, 65'537U, 9'000'000U}) {
    std::string body(size, 'x');
    for (std::size_t i = 0; i < size; i += 97) body[i] = static_cast<char>(i);
    const auto response = must(caller.send({.method = Method::put, .body = body}));
    CHECK((response.body == body));
    CHECK(find_header(response.headers, "content-TYPE") == "text/plain; charset=utf-8");
  }
}

TEST_CASE("a request is written as expected, under the server's path", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url() + "/k8s/c-1/?x=1"}, {.user_agent = "t/1"}};
  const auto call = caller.start({.method = Method::patch,
                                  .target = "/api?a=b",
                                  .headers = {{"Accept", "*/*"}},
                                  .body = "{}"});
  CHECK(listener.accept().read_until("{}") ==
        "PATCH /k8s/c-1/api?a=b HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(listener.port()) +
            "\r\nUser-Agent: t/1\r\nAccept: */*\r\nContent-Length: 2\r\n\r\n{}");
}

TEST_CASE("a target or header that would inject is refused before connecting", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}};
  const std::vector<HttpRequest> requests{
      {.target = "/a HTTP/1.1\r\nX: y"},
      {.target = "/a b"},
      {.target = "/é"},
      {.target = "api"},
      {.headers = {{"X", "hush\r\nY: z"}}},
      {.headers = {{"X", std::string{"hush\0", 5}}}},
      {.headers = {{"X: y\r\nZ", "hush"}}},
      {.headers = {{"", "hush"}}},
      {.headers = {{"content-length", "3"}}},
      {.headers = {{"Transfer-Encoding", "chunked"}}},
  };
  for (const auto& request : requests) {
    const Error error = error_of(caller.send(request));
    CHECK(error.code == Errc::bad_input);
    CHECK_FALSE(contains(error.text(), "hush"));
  }
  CHECK_FALSE(listener.readable());
}

TEST_CASE("a connection is reused until the server closes it", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}};
  auto peer = pool_a_connection(caller, listener);
  const auto again = caller.start({.method = Method::post});
  peer.read_until();
  peer.write(ok_reply);
  must(again.join());

  peer.close();
  const auto after_close = caller.start({.method = Method::post});
  const auto fresh = listener.accept();
  fresh.read_until();
  fresh.write(ok_reply);
  CHECK(after_close.join());
}

TEST_CASE("when a pooled connection dies under a request, only a GET is resent", "[transport]") {
  const Method method = GENERATE(Method::get, Method::post, Method::patch, Method::delete_);
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}};
  auto peer = pool_a_connection(caller, listener);
  const auto call = caller.start({.method = method});
  peer.read_until();
  peer.close();
  if (method == Method::get) {
    const auto second = listener.accept();
    second.read_until();
    second.write(ok_reply);
    CHECK(call.join());
  } else {
    CHECK(call.join().is(Errc::disconnected));
    CHECK_FALSE(listener.readable());
  }
}

TEST_CASE("admit is asked once connected, and its error stops the request", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}};
  bool connected = false;
  const auto refuse = [&]() -> Result<void> {
    connected = eventually([&] { return listener.readable(); });
    return Error{Errc::not_leader, "no lease"};
  };
  CHECK(caller.send({.method = Method::post, .admit = refuse}).is(Errc::not_leader));
  CHECK(connected);
  CHECK(listener.accept().read_to_end().empty());
}

TEST_CASE("a deadline or cancellation ends a call wherever it waits", "[transport]") {
  const std::string stage = GENERATE("connect", "handshake", "write", "head", "body", "queue");
  const bool by_deadline = GENERATE(false, true);
  CAPTURE(stage, by_deadline);
  const Runner runner{2};
  const auto listener = RawSocket::listen(stage == "connect" ? 0 : 16);
  const Caller caller{runner,
                      {.server = listener.url(stage == "handshake" ? "https" : "http"),
                       .insecure_skip_tls_verify = true},
                      {.max_connections = 1}};
  std::optional<RawSocket> other;
  std::optional<Background> hog;
  if (stage == "connect") other.emplace(RawSocket::connect(listener.port()));
  if (stage == "queue") {
    hog = caller.start({.timeout = patience});
    other.emplace(listener.accept());
  }

  HttpRequest request{.method = Method::post, .timeout = by_deadline ? 300ms : patience};
  if (stage == "write") request.body.assign(32U << 20U, 'x');
  const auto call = caller.start(std::move(request));
  std::optional<RawSocket> peer;
  if (stage != "connect" && stage != "queue") {
    REQUIRE(eventually([&] { return listener.readable() || call.done(); }));
    if (listener.readable()) peer.emplace(listener.accept());
  }
  if (peer && stage == "body") peer->write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf");
  if (!by_deadline) {
    CHECK(consistently([&] { return !call.done(); }, 50ms));
    call.cancel();
  }
  CHECK(error_of(call.join()).code == (by_deadline ? Errc::timed_out : Errc::cancelled));
  if (peer) CHECK_NOTHROW(peer->read_to_end());
}

TEST_CASE("a caller that is already cancelled sends nothing", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}};
  const auto peer = pool_a_connection(caller, listener);
  const auto call = runner.start([&]() -> Task<Result<void>> {
    std::ignore = co_await Gate{}.wait();
    co_return (co_await caller.transport->send({})).error();
  });
  call.cancel();
  CHECK(call.join().is(Errc::cancelled));
  CHECK_FALSE(peer.readable());
}

TEST_CASE("requests beyond the cap wait in order; streams and forks do not", "[transport]") {
  const Runner runner;
  const Gate release;
  const Site site{runner, [&](ServerRequest request) -> Reply {
                    if (request.target == "/slow") std::ignore = co_await release.wait();
                    co_return ServerResponse{};
                  }};
  const Caller caller{runner, site.config(), {.max_connections = 1}};
  const auto slow = caller.start({.target = "/slow", .timeout = patience});
  REQUIRE(eventually([&] { return site.seen().size() == 1; }));
  std::vector<Background> queued;
  for (const char* target : {"/1", "/gives-up", "/2", "/3"}) {
    queued.push_back(caller.start({.target = target, .timeout = patience}));
  }
  must(runner.run(caller.transport->open({.target = "/stream"})));
  must(runner.run(caller.transport->fork(1)->send({.target = "/fork"})));
  must(queued[1].stop());
  release.open();
  must(queued[3].join());

  std::string order;
  for (const auto& request : site.seen()) order += request.target;
  CHECK(order == "/slow/stream/fork/1/2/3");
}

TEST_CASE("raising the cap lets waiting requests through", "[transport]") {
  const Runner runner;
  const auto listener = RawSocket::listen();
  const Caller caller{runner, {.server = listener.url()}, {.max_connections = 1}};
  const auto first = caller.start({.timeout = patience});
  const auto second = caller.start({.timeout = patience});
  const auto peer = listener.accept();
  CHECK(consistently([&] { return !listener.readable(); }, 50ms));
  caller.transport->set_max_connections(2);
  CHECK(contains(listener.accept().read_until(), "GET /"));
}

TEST_CASE("coroutines with no strand share a transport, which then lets go", "[transport]") {
  const Runner runner{2};
  const CertificateAuthority ca;
  const Site site{runner, echo, with_tls(ca.server())};
  boost::asio::io_context context;
  auto config = site.config(ca);
  config.server = "https://localhost:" + std::to_string(site.server.port());
  const auto transport =
      must(Transport::create(context.get_executor(), config, {.max_connections = 4}));
  std::atomic<int> right = 0;
  const auto work = [&](int worker) -> Task<void> {
    for (int i = 0; i < 40; ++i) {
      const std::string body = std::to_string(worker * 1000 + i);
      // Some deadlines are short enough to race with the answer; those that lose must harm no
      // other.
      const Duration hasty = std::chrono::microseconds{i * 40};
      std::ignore = co_await transport->send({.timeout = hasty});
      HttpRequest request{.method = Method::post, .body = body, .timeout = 24h};
      const auto response = co_await transport->send(std::move(request));
      if (response && response->body == body) ++right;
    }
  };
  for (int worker = 0; worker < 8; ++worker) {
    boost::asio::co_spawn(context, work(worker), [](const std::exception_ptr&) {});
  }
  {
    const std::jthread second{[&] { context.run(); }};
    const std::jthread third{[&] { context.run(); }};
    context.run_for(patience);
    CHECK(context.stopped());
    context.stop();
  }
  CHECK(right == 8 * 40);
}

TEST_CASE("requests are counted by code, method and host", "[transport]") {
  const Runner runner;
  const Metrics metrics;
  const auto count = [&](const std::string& url, const char* code, const char* method) {
    const MetricLabels labels{{"code", code}, {"method", method}, {"host", url.substr(7)}};
    return metrics.counter("rest_client_requests_total", "", labels).value();
  };
  const Site site{runner, [](ServerRequest) -> Reply { co_return ServerResponse{.status = 404}; }};
  const Caller caller{runner, site.config(), {.metrics = metrics}};
  CHECK(must(caller.get()).status == 404);
  must(caller.get());
  CHECK(count(site.server.url(), "404", "GET") == 2);

  const ReservedPort nobody;
  const std::string dead = "http://" + nobody.address();
  const Error error = error_of(Caller{runner, {.server = dead}, {.metrics = metrics}}.get());
  CHECK(error.code == Errc::unreachable);
  CHECK(error.text() == "connecting to " + nobody.address() + ": Connection refused");
  CHECK(count(dead, "<error>", "GET") == 1);
}

}  // namespace keelson::transport_test
