#pragma once
#include <keelson/http.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace keelson {

struct ServerRequest {
  Method method = Method::get;
  std::string target;  ///< Path and query as they were sent, still escaped.
  Headers headers;
  std::string body;
  std::string peer_address;  ///< Such as "127.0.0.1" or "::1".
  bool peer_is_loopback = false;
  std::string client_name;  ///< The common name of the client's verified certificate, if any.

  /// The target without its query, still escaped.
  [[nodiscard]] std::string_view path() const;
  /// The first value of a query parameter, unescaped. "?verbose" gives an empty one.
  [[nodiscard]] std::optional<std::string> query(std::string_view name) const;
  /// Every value of a query parameter, unescaped.
  [[nodiscard]] std::vector<std::string> query_all(std::string_view name) const;
};

/// Sends the body of a streamed response.
class BodyWriter {
 public:
  BodyWriter() = default;
  BodyWriter(const BodyWriter&) = delete;
  BodyWriter& operator=(const BodyWriter&) = delete;
  virtual ~BodyWriter() = default;

  /// Sends one chunk, waiting while the client is behind. `bytes` must outlive the call.
  /// Errors: `disconnected`, `timed_out`, `cancelled`.
  [[nodiscard]] virtual Task<Result<void>> write(std::string_view bytes) = 0;
};

struct ServerResponse {
  int status = 200;
  Headers headers;  ///< The server adds Content-Length or Transfer-Encoding.
  std::string body;
  /// If set, it writes the body in chunks, after `body`. It is cancelled when the client leaves.
  /// Success ends the body cleanly; an error cuts the connection, as a crash would.
  std::function<Task<Result<void>>(BodyWriter&)> stream;
  /// Close the connection instead of answering.
  bool hang_up = false;

  [[nodiscard]] static ServerResponse text(int status, std::string body);
  [[nodiscard]] static ServerResponse json(int status, std::string body);
};

/// Each connection has a strand of its own, so calls overlap, on several threads if the context has
/// them. An error or exception is logged, and the client gets a 500 that does not quote it.
using HttpHandler = std::function<Task<Result<ServerResponse>>(ServerRequest)>;

struct HttpServerOptions {
  /// "host:port" or "[v6]:port". Port 0 takes a free one; an empty host means every interface.
  std::string listen = "127.0.0.1:0";

  /// With both, the server speaks TLS. Files are read again when a connection arrives and
  /// `reload_interval` has passed; a pair that is unreadable or mismatched keeps the last good one.
  Material certificate;
  Material key;
  Material client_authority;  ///< If set, clients must show a certificate that it signed.
  Duration reload_interval = std::chrono::seconds{1};

  std::size_t max_header_bytes = limits::request_header_bytes;  ///< Then 431. At most 64 KiB.
  std::size_t max_body_bytes = limits::request_body_bytes;      ///< Then 413.
  /// The bodies of all requests that are being read or handled. Then 503.
  std::size_t max_held_body_bytes = limits::held_body_bytes;
  std::size_t max_connections = limits::connections;  ///< Further ones wait to be accepted.
  /// For a handshake, for a request from its first byte to its last, and for each write.
  Duration io_timeout = limits::client_time;
  Duration idle_timeout = limits::idle_time;  ///< Between requests.
  /// When a newcomer finds no room for its connection or body, the client that has kept the server
  /// waiting longest is dropped, if that is at least this long.
  Duration crowded_timeout = limits::crowded_time;
  /// How long requests that are being handled may go on once `run` is cancelled.
  Duration shutdown_grace = Duration::zero();

  Logger log;
  Metrics metrics;  ///< For the `certwatcher_*` counters.

  /// In place of `certificate` and `key`: gives both as one PEM text, and is asked as the files
  /// would be read, from any thread.
  std::function<std::string()> key_pair{};
};

/// A small HTTP/1.1 server with keep-alive. A cheap shared handle.
///
///     auto server = HttpServer::listen(executor, {.listen = "127.0.0.1:8080"});
///     co_await server->run([](ServerRequest) -> Task<Result<ServerResponse>> {
///       co_return ServerResponse::text(200, "ok");
///     });
class HttpServer {
 public:
  /// Binds at once, so clients can connect before `run` starts. The server must not outlive the
  /// executor's context. Errors: `bad_input`, also for an address that cannot be bound.
  [[nodiscard]] static Result<HttpServer> listen(const Executor& executor,
                                                 HttpServerOptions options = {});

  [[nodiscard]] std::uint16_t port() const;
  /// Such as "https://127.0.0.1:41234".
  [[nodiscard]] std::string url() const;

  /// Serves until cancelled; then frees the port, cancels the handlers, waits for every connection
  /// to close and gives `cancelled`. Call it once. A HEAD request reaches the handler as it is, and
  /// the body of the answer is left out.
  [[nodiscard]] Task<Result<void>> run(HttpHandler handler) const;

 private:
  struct State;
  explicit HttpServer(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace keelson
