#include "net/server/server_connection.hpp"
#include <keelson/text.hpp>
#include "net/async/coroutine.hpp"
#include "net/http/message.hpp"
#include "net/server/server_request_reader.hpp"

#include <fmt/format.h>
#include <boost/asio/this_coro.hpp>

namespace keelson::wire {
namespace {

/// How long a refused client gets to stop sending. Closing sooner could lose it the answer.
constexpr Duration linger_limit = std::chrono::seconds{2};

class ServerConnection final : public BodyWriter {
 public:
  ServerConnection(Service& service, Socket socket, boost::asio::ip::address peer)
      : service_(service),
        options_(service.options),
        peer_address_(peer.to_string()),
        peer_is_loopback_(peer.is_loopback()),
        connection_(std::move(socket)),
        deadline_(service.watchdog, options_.io_timeout),
        slot_(service.limiter, connection_.descriptor()) {
    deadline_.guard(connection_.descriptor());
  }

  Task<Result<void>> run() {
    if (service_.certificate) {
      const TlsContext tls = service_.certificate->at(std::chrono::steady_clock::now());
      if (auto secured = co_await connection_.accept_tls(tls); !secured) co_return secured;
      client_name_ = connection_.peer_name();
    }
    while (keep_alive_) {
      auto request = co_await read_request();
      if (request.is(Errc::malformed)) co_return co_await refuse(request.error());
      if (!request) co_return request.error();
      const auto busy = service_.requests.enter();
      stop_waiting();
      auto response = co_await handle(std::move(*request));
      slot_.release_body();
      if (response.hang_up) co_return Result<void>{};
      if (auto sent = co_await respond(std::move(response)); !sent) co_return sent;
      wait_for_client(options_.idle_timeout);
      // A long pipeline of requests must not keep the thread to itself.
      if (connection_.buffered().empty()) continue;
      if (auto resumed = co_await yield(); !resumed) co_return resumed;
    }
    connection_.finish_sending();
    co_return Result<void>{};
  }

  Task<Result<void>> write(std::string_view bytes) override {
    return catch_cancellation(write_chunk(bytes));
  }

 private:
  void wait_for_client(Duration timeout) {
    deadline_.restart(timeout);
    slot_.start_waiting();
  }

  void stop_waiting() {
    deadline_.restart(Duration::max());
    slot_.stop_waiting();
  }

  Task<Result<ServerRequest>> read_request() {
    head_only_ = false;
    if (connection_.buffered().empty()) {
      if (auto filled = co_await connection_.fill(); !filled) co_return filled.error();
    }
    wait_for_client(options_.io_timeout);
    RequestReader reader{std::min(options_.max_header_bytes, Connection::buffer_bytes),
                         options_.max_body_bytes};
    while (!reader.done()) {
      const auto taken = reader.feed(connection_.buffered());
      if (!taken) co_return taken.error();
      connection_.consume(*taken);
      if (!slot_.hold(reader.body_bytes())) {
        co_return refusal(503, "the bodies now being read are together " +
                                   larger_than(options_.max_held_body_bytes));
      }
      Result<void> moved;
      if (reader.take_expectation()) {
        moved = co_await connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
      }
      if (moved && !reader.done()) moved = co_await connection_.fill();
      if (!moved) co_return moved.error();
    }
    keep_alive_ = reader.keeps_alive();
    chunked_ = reader.understands_chunks();
    ServerRequest request = reader.release();
    head_only_ = request.method == Method::head;
    request.peer_address = peer_address_;
    request.peer_is_loopback = peer_is_loopback_;
    request.client_name = client_name_;
    co_return request;
  }

  Task<ServerResponse> handle(ServerRequest request) {
    path_ = request.path();
    Error failure;
    try {
      auto response = co_await service_.handler(std::move(request));
      if (response) co_return std::move(*response);
      failure = response.error();
    } catch (...) {
      failure = detail::error_from_exception(std::current_exception());
    }
    if (co_await is_cancelled()) co_return ServerResponse{.hang_up = true};
    co_return internal_error(failure);
  }

  [[nodiscard]] ServerResponse internal_error(const Error& failure) const {
    options_.log.error("an HTTP handler failed", {{"path", path_}, {"error", failure.text()}});
    return ServerResponse::text(500, "internal error\n");
  }

  Task<Result<void>> refuse(Error why) {
    keep_alive_ = false;
    slot_.release_body();
    auto outcome = co_await respond(ServerResponse::text(why.http_status, why.message + "\n"));
    connection_.finish_sending();
    wait_for_client(std::min(linger_limit, options_.io_timeout));
    while (outcome && !deadline_.expired()) {
      connection_.consume(connection_.buffered().size());
      outcome = co_await connection_.fill();
    }
    co_return why;
  }

  [[nodiscard]] Result<std::string> head_of(const ServerResponse& response) const {
    std::string lines = keep_alive_ ? "" : "Connection: close\r\n";
    if (!has_body(response)) return response_head(response, std::nullopt, lines);
    if (!response.stream) return response_head(response, response.body.size(), lines);
    if (chunked_) lines += "Transfer-Encoding: chunked\r\n";
    return response_head(response, std::nullopt, lines);
  }

  static bool has_body(const ServerResponse& response) {
    return response.status != 204 && response.status != 304;
  }

  Task<Result<void>> respond(ServerResponse response) {
    const auto wish = find_header(response.headers, "Connection");
    if (service_.stopping || service_.newcomer_waits ||
        (wish && same_ignoring_case(*wish, "close")))
      keep_alive_ = false;
    auto message = head_of(response);
    if (!message) {
      response = internal_error(message.error());
      message = head_of(response);
    }
    if (head_only_ || !has_body(response)) co_return co_await send(*message);
    if (!response.stream && response.body.size() <= Connection::buffer_bytes) {
      co_return co_await send(message->append(response.body));
    }
    if (auto sent = co_await send(*message); !sent) co_return sent;
    if (!response.stream) co_return co_await send(response.body);

    Result<void> streamed = cancelled_error();
    const TaskGroup group;
    const Executor strand = co_await boost::asio::this_coro::executor;
    group.spawn(strand, produce(&response, &streamed, group));
    group.spawn(strand, watch_for_departure());
    std::ignore = co_await group.join();
    if (!streamed || !chunked_) co_return streamed;
    co_return co_await send("0\r\n\r\n");
  }

  Task<Result<void>> produce(const ServerResponse* response, Result<void>* outcome,
                             TaskGroup group) {
    try {
      *outcome = co_await write_chunk(response->body);
      if (*outcome) *outcome = co_await response->stream(*this);
    } catch (...) {
      *outcome = detail::error_from_exception(std::current_exception());
      if (!outcome->is(Errc::cancelled)) std::ignore = internal_error(outcome->error());
    }
    group.cancel();
    co_return Result<void>{};
  }

  /// Fails when the client leaves. Whatever it sends meanwhile is kept for the next request.
  Task<Result<void>> watch_for_departure() {
    for (;;) {
      if (auto filled = co_await connection_.fill(); !filled) co_return filled;
    }
  }

  Task<Result<void>> write_chunk(std::string_view bytes) {
    if (co_await is_cancelled()) co_return cancelled_error();
    if (bytes.empty() || !chunked_) co_return co_await send(bytes);
    chunk_.assign(fmt::format("{:x}\r\n", bytes.size())).append(bytes).append("\r\n");
    co_return co_await send(chunk_);
  }

  Task<Result<void>> send(std::string_view bytes) {
    wait_for_client(options_.io_timeout);
    auto written = co_await connection_.write(bytes);
    if (!written) co_return deadline_.explain(written.error());
    stop_waiting();
    co_return written;
  }

  Service& service_;
  const HttpServerOptions& options_;
  std::string peer_address_;
  bool peer_is_loopback_;
  std::string client_name_;
  Connection connection_;
  // After the connection, so that they let go of its descriptor first.
  Deadline deadline_;
  ConnectionLimiter::Slot slot_;

  std::string path_;
  std::string chunk_;
  bool keep_alive_ = true;
  bool chunked_ = true;
  bool head_only_ = false;
};

/// A listener on every interface sees IPv4 clients as mapped addresses.
boost::asio::ip::address unmapped(const boost::asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address;
  return make_address_v4(boost::asio::ip::v4_mapped, address.to_v6());
}

}  // namespace

Task<Result<void>> serve_connection(std::shared_ptr<Service> service, Socket socket) {
  boost::system::error_code gone;
  const auto peer = unmapped(socket.remote_endpoint(gone).address());
  if (gone) co_return Result<void>{};
  const auto connection = std::make_unique<ServerConnection>(*service, std::move(socket), peer);
  const auto outcome = co_await connection->run();
  if (!outcome && service->options.log.enabled(LogLevel::debug)) {
    service->options.log.debug("an HTTP connection ended",
                               {{"peer", peer.to_string()}, {"cause", outcome.error().text()}});
  }
  co_return Result<void>{};
}

}  // namespace keelson::wire
