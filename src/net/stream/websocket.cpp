#include "net/stream/websocket.hpp"

#include <keelson/sync.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace keelson::wire {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using ErrorCode = boost::system::error_code;

/// A `Connection` as the asynchronous stream that Beast needs. It lives on one strand.
class ConnectionStream {
 public:
  using executor_type = Executor;  // NOLINT(*-identifier-naming): Asio's name for it.

  ConnectionStream(Executor strand, std::unique_ptr<Connection> connection)
      : strand_(std::move(strand)), connection_(std::move(connection)) {}

  [[nodiscard]] Executor get_executor() const { return strand_; }
  /// In the connection's own words, which an error code cannot carry.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

  template <class Buffers, class Token>
  auto async_read_some(const Buffers& buffers, Token&& token) {
    asio::mutable_buffer room;
    for (const asio::mutable_buffer part : beast::buffers_range_ref(buffers)) {
      if (room.size() == 0) room = part;
    }
    return start(read_into(room), std::forward<Token>(token));
  }

  template <class Buffers, class Token>
  auto async_write_some(const Buffers& buffers, Token&& token) {
    return start(write_all(beast::buffers_to_string(buffers)), std::forward<Token>(token));
  }

  template <class Handler>
  friend void async_teardown(beast::role_type /*role*/, ConnectionStream& stream,
                             Handler&& handler) {
    stream.connection_->finish_sending();
    asio::post(stream.strand_,
               [done = std::forward<Handler>(handler)]() mutable { done(ErrorCode{}); });
  }
  friend void beast_close_socket(ConnectionStream& stream) { stream.connection_->finish_sending(); }

 private:
  using Transfer = Task<Result<std::size_t>>;

  Transfer read_into(asio::mutable_buffer room) {
    if (room.size() > 0 && connection_->buffered().empty()) {
      if (auto filled = co_await connection_->fill(); !filled) co_return filled.error();
    }
    const std::size_t count = asio::buffer_copy(room, asio::buffer(connection_->buffered()));
    connection_->consume(count);
    co_return count;
  }

  Transfer write_all(std::string bytes) {
    if (auto written = co_await connection_->write(bytes); !written) co_return written.error();
    co_return bytes.size();
  }

  template <class Token>
  auto start(Transfer transfer, Token&& token) {
    const auto launch = [this](auto handler, Transfer task) {
      const auto slot = asio::get_associated_cancellation_slot(handler);
      auto complete = [this, done = std::move(handler)](const std::exception_ptr& cancelled,
                                                        Result<std::size_t> moved) mutable {
        if (!cancelled && moved) return done(ErrorCode{}, *moved);
        if (!failure_) failure_ = cancelled ? cancelled_error() : moved.error();
        done(ErrorCode{asio::error::connection_aborted}, std::size_t{0});
      };
      asio::co_spawn(strand_, std::move(task),
                     asio::bind_cancellation_slot(slot, std::move(complete)));
    };
    return asio::async_initiate<Token, void(ErrorCode, std::size_t)>(launch, token,
                                                                     std::move(transfer));
  }

  Executor strand_;
  std::unique_ptr<Connection> connection_;
  std::optional<Error> failure_;
};

class BeastWebSocket final : public WebSocketStream {
 public:
  BeastWebSocket(Executor strand, std::unique_ptr<Connection> connection)
      : socket_(std::move(strand), std::move(connection)) {
    socket_.binary(true);
    // The API server reads each frame as a message.
    socket_.auto_fragment(false);
    socket_.read_message_max(limits::websocket_message_bytes);
    writable_.open();
  }

  [[nodiscard]] const HttpResponse& head() const override { return head_; }

  Task<Result<void>> shake_hands(std::string request_head) {
    return on_strand(handshake(std::move(request_head)));
  }

  Task<Result<std::optional<std::string>>> read() override {
    return catch_cancellation(next_message());
  }

  Task<Result<void>> write(std::string binary_message) override {
    return on_strand(send(std::move(binary_message)));
  }

 private:
  Task<Result<void>> on_strand(Task<Result<void>> task) {
    return run_on(socket_.get_executor(), std::move(task));
  }

  [[nodiscard]] Error failure(const ErrorCode& code) const {
    return socket_.next_layer().failure().value_or(Error{Errc::disconnected, code.message()});
  }

  Task<Result<void>> handshake(std::string request_head) {
    ErrorCode failed;
    beast::http::request_parser<beast::http::empty_body> parser;
    parser.header_limit(limits::reply_header_bytes);
    parser.put(asio::buffer(request_head), failed);
    if (failed) co_return Error{Errc::bad_input, failed.message()};
    const auto& asked = parser.get();
    socket_.set_option(
        beast::websocket::stream_base::decorator([&asked](beast::websocket::request_type& request) {
          request.erase(beast::http::field::host);
          for (const auto& field : asked) request.insert(field.name_string(), field.value());
          request.erase(beast::http::field::accept_encoding);
        }));

    beast::websocket::response_type response;
    co_await socket_.async_handshake(response, "", asked.target(),
                                     asio::redirect_error(asio::use_awaitable, failed));
    if (failed && failed != beast::websocket::error::upgrade_declined) co_return failure(failed);
    head_.status = static_cast<int>(response.result_int());
    for (const auto& field : response)
      head_.headers.push_back({std::string{field.name_string()}, std::string{field.value()}});
    head_.body = std::move(response.body());
    co_return Result<void>{};
  }

  Task<Result<std::optional<std::string>>> next_message() {
    std::optional<std::string> message;
    if (auto received = co_await on_strand(receive(&message)); !received)
      co_return received.error();
    co_return message;
  }

  Task<Result<void>> receive(std::optional<std::string>* message) {
    if (closed_) co_return Result<void>{};
    if (std::exchange(reading_, true)) co_return Error{Errc::bad_input, "it is being read already"};
    ErrorCode failed;
    beast::flat_buffer buffer;
    socket_.control_callback([this](beast::websocket::frame_type type, beast::string_view) {
      // The server may hang up before our answer to this is sent.
      closed_ = closed_ || type == beast::websocket::frame_type::close;
    });
    co_await socket_.async_read(buffer, asio::redirect_error(asio::use_awaitable, failed));
    reading_ = false;
    if (!failed) *message = beast::buffers_to_string(buffer.data());
    co_return !failed || closed_ ? Result<void>{} : failure(failed);
  }

  Task<Result<void>> send(std::string message) {
    while (!writable_.is_open()) {
      if (auto waited = co_await writable_.wait(); !waited) co_return waited;
    }
    if (closed_) co_return Error{Errc::disconnected, "the server has closed the stream"};
    writable_.close();
    ErrorCode failed;
    co_await socket_.async_write(asio::buffer(message),
                                 asio::redirect_error(asio::use_awaitable, failed));
    writable_.open();
    co_return failed ? failure(failed) : Result<void>{};
  }

  beast::websocket::stream<ConnectionStream, false> socket_;
  HttpResponse head_;
  Gate writable_;
  bool reading_ = false;
  bool closed_ = false;
};

}  // namespace

Task<Result<std::unique_ptr<WebSocketStream>>> open_websocket(
    std::unique_ptr<Connection> connection, std::string request_head, Deadline* deadline) {
  const Executor strand = new_strand(co_await asio::this_coro::executor);
  deadline->guard(connection->descriptor());
  auto socket = std::make_unique<BeastWebSocket>(strand, std::move(connection));
  // Declared after the socket, so that the deadline lets go of its descriptor first.
  const std::unique_ptr<Deadline, void (*)(Deadline*)> guard{
      deadline, [](Deadline* held) { held->release(); }};
  const auto shaken = co_await socket->shake_hands(std::move(request_head));
  if (!shaken) co_return deadline->explain(shaken.error());
  co_return std::unique_ptr<WebSocketStream>{std::move(socket)};
}

}  // namespace keelson::wire
