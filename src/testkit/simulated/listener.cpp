#include "testkit/simulated/listener.hpp"

#include <keelson/http_server.hpp>
#include <keelson/testkit/certificates.hpp>

#include "testkit/simulated/exchange.hpp"

namespace keelson::testkit::simulated {
namespace {

Task<Result<void>> relay(std::shared_ptr<ReplyStream> stream, BodyWriter* out) {
  for (;;) {
    const auto piece = co_await stream->read();
    if (!piece) co_return piece.error();
    if (piece->empty()) co_return Result<void>{};
    if (auto written = co_await out->write(*piece); !written) co_return written;
  }
}

Task<Result<ServerResponse>> serve(std::shared_ptr<SharedApi> api, ServerRequest received) {
  // Over a socket the client keeps its own deadline, and simply leaves.
  const TimePoint deadline = std::chrono::steady_clock::now() + std::chrono::hours{24};
  HttpRequest request{.method = received.method,
                      .target = std::move(received.target),
                      .headers = std::move(received.headers),
                      .body = std::move(received.body)};
  auto reply = co_await exchange(std::move(api), std::move(request), deadline);
  if (!reply) co_return ServerResponse{.hang_up = true};

  ServerResponse response{.status = reply->response.status,
                          .headers = std::move(reply->response.headers),
                          .body = std::move(reply->response.body)};
  if (reply->feed) {
    response.stream = [stream = std::make_shared<ReplyStream>(std::move(*reply), deadline)](
                          BodyWriter& out) { return relay(stream, &out); };
  }
  co_return response;
}

}  // namespace

Listener::Listener(std::shared_ptr<SharedApi> api) {
  const CertificateAuthority authority{"simulated-ca"};
  const KeyPair serving = authority.server();
  const HttpServer server =
      HttpServer::listen(runner_.executor(), {.certificate = {.data = serving.certificate},
                                              .key = {.data = serving.key},
                                              .max_body_bytes = std::size_t{8} << 20U,
                                              .log = Logger{LogFormat::text, LogLevel::error}})
          .value();
  config_ = {.server = server.url(),
             .certificate_authority = {.data = authority.certificate()},
             .token = {.data = "simulated"}};
  serving_ = runner_.start([server, api = std::move(api)] {
    return server.run([api](ServerRequest request) { return serve(api, std::move(request)); });
  });
}

}  // namespace keelson::testkit::simulated
