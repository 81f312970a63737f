#pragma once
#include <keelson/cluster_config.hpp>
#include <keelson/limits.hpp>
#include <keelson/log.hpp>
#include <keelson/metrics.hpp>
#include <keelson/task.hpp>
#include <keelson/time.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson {

enum class Method : std::uint8_t { get, head, post, put, patch, delete_, options };
/// "GET", "POST" and so on.
[[nodiscard]] std::string_view to_string(Method method);

struct Header {
  std::string name;
  std::string value;
};
using Headers = std::vector<Header>;
/// The first value under this name, whatever its case.
[[nodiscard]] std::optional<std::string_view> find_header(const Headers& headers,
                                                          std::string_view name);

struct HttpRequest {
  Method method = Method::get;
  std::string target;  ///< Path and query, already escaped. It follows the server's own path.
  Headers headers;
  std::string body;
  /// Covers all of it: waiting for a connection, sending, and reading the last byte of the body.
  Duration timeout = std::chrono::seconds{30};
  /// If set, asked just before the first byte is sent. An error stops the request and is returned.
  std::function<Result<void>()> admit;
};

struct HttpResponse {
  int status = 200;
  Headers headers;
  std::string body;
  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

/// A response whose body is read as it arrives. Destroying it early closes its connection.
class HttpStream {
 public:
  HttpStream() = default;
  HttpStream(const HttpStream&) = delete;
  HttpStream& operator=(const HttpStream&) = delete;
  virtual ~HttpStream() = default;

  /// The status and headers, with no body.
  [[nodiscard]] virtual const HttpResponse& head() const = 0;
  /// The next bytes of the body, inflated if need be, valid until the next call. Empty at its
  /// clean end. Errors: `disconnected` if it is cut short, `timed_out`, `cancelled`.
  [[nodiscard]] virtual Task<Result<std::string_view>> read() = 0;
};

/// The client's end of a WebSocket. Any thread may use it, with one read at a time; writes take
/// turns. It must outlive its calls, and one that is cancelled ends it.
/// Errors: `disconnected`, `cancelled`.
class WebSocketStream {
 public:
  WebSocketStream() = default;
  WebSocketStream(const WebSocketStream&) = delete;
  WebSocketStream& operator=(const WebSocketStream&) = delete;
  virtual ~WebSocketStream() = default;

  /// The answer to the handshake. Unless its status is 101 it is a refusal, and nothing is open.
  [[nodiscard]] virtual const HttpResponse& head() const = 0;
  /// The next message, or nothing once the server has closed it.
  [[nodiscard]] virtual Task<Result<std::optional<std::string>>> read() = 0;
  [[nodiscard]] virtual Task<Result<void>> write(std::string binary_message) = 0;
};

struct TransportOptions {
  std::string user_agent = "keelson";
  std::size_t max_connections = 16;                  ///< For `send`; streams are not counted.
  std::size_t max_body_bytes = limits::reply_bytes;  ///< For `send`, once inflated.
  Logger log;
  Metrics metrics;
};

/// HTTP/1.1 to one server, over a lazy pool of keep-alive connections. Any thread may call it.
///
/// Every HTTP status is a response, not an error. Errors are `unreachable` (nothing was sent),
/// `disconnected`, `timed_out`, `cancelled`, `malformed`, `bad_input` for a target or header that
/// cannot be sent, and `unauthorized` when credentials cannot be had.
///
/// A request is sent a second time only when that is harmless: a pooled connection proves stale
/// and the request is a GET or was not yet written, or a 401 led to different credentials.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Checks the configuration and loads its files, but does not connect. The transport must not
  /// outlive the executor's context; while idle it does not keep that context running.
  ///
  /// Errors: `bad_input`.
  [[nodiscard]] static Result<std::shared_ptr<Transport>> create(const Executor& executor,
                                                                 const ClusterConfig& config,
                                                                 TransportOptions options = {});

  [[nodiscard]] virtual Task<Result<HttpResponse>> send(HttpRequest request) = 0;
  /// Like `send`, but returns once the headers have come.
  [[nodiscard]] virtual Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) = 0;
  /// Opens a WebSocket with a GET, whose timeout covers the handshake alone. A transport of your
  /// own refuses with `bad_input` unless it overrides this.
  [[nodiscard]] virtual Task<Result<std::unique_ptr<WebSocketStream>>> upgrade(HttpRequest request);

  /// A transport with the same server and credentials and a pool of its own.
  [[nodiscard]] virtual std::shared_ptr<Transport> fork(std::size_t max_connections) = 0;
  virtual void set_max_connections(std::size_t max_connections) = 0;
};

}  // namespace keelson
