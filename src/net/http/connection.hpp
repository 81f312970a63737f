#pragma once
#include <keelson/limits.hpp>
#include <keelson/task.hpp>
#include "net/http/deadline.hpp"
#include "net/http/tls.hpp"

#include <openssl/bio.h>
#include <boost/asio/ip/tcp.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace keelson::wire {

using Socket = boost::asio::ip::tcp::socket;

/// The executor beneath any strand. Sockets on it resume their waiter without a second hop.
[[nodiscard]] Executor socket_executor(const Executor& executor);

/// A TCP connection, perhaps under TLS, with its read buffer. OpenSSL works on the socket itself,
/// and Asio only says when it is ready: that saves the copies and handlers of `ssl::stream`.
///
/// Its calls fail with `disconnected` or `cancelled`. Their arguments must outlive them.
class Connection {
 public:
  static constexpr std::size_t buffer_bytes = limits::reply_header_bytes;

  explicit Connection(Socket socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] int descriptor() { return socket_.native_handle(); }

  /// Leaves the socket guarded by `deadline`.
  [[nodiscard]] Task<Result<void>> connect(boost::asio::ip::tcp::endpoint peer, Deadline* deadline);
  /// Starts TLS as a client that expects `name`, inside any TLS already there.
  [[nodiscard]] Task<Result<void>> connect_tls(TlsContext context, std::string name);
  [[nodiscard]] Task<Result<void>> accept_tls(TlsContext context);
  /// The common name in the peer's certificate, if it showed one.
  [[nodiscard]] std::string peer_name() const;

  [[nodiscard]] Task<Result<void>> write(std::string_view bytes);
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

  /// Adds at least one byte to `buffered`, and all that have arrived and fit. It must not be full.
  [[nodiscard]] Task<Result<void>> fill();
  [[nodiscard]] std::string_view buffered() const {
    return {(buffer_ ? buffer_->data() : remnant_.data()) + begin_, end_ - begin_};
  }
  void consume(std::size_t bytes) { begin_ += bytes; }

  /// Whether the peer ended the connection on purpose, so that nothing can be missing.
  [[nodiscard]] bool closed_cleanly() const { return closed_cleanly_; }
  /// Whether it is open with nothing to read, as a connection between requests should be.
  [[nodiscard]] bool is_quiet();
  /// Tells the peer that nothing more will be sent, without waiting.
  void finish_sending();

 private:
  /// What a call that does not block came to. With no bytes, it must wait or it has failed.
  struct Progress {
    std::size_t bytes = 0;
    Socket::wait_type wait = Socket::wait_read;
  };

  Progress receive(char* into, std::size_t size);
  Progress send(std::string_view bytes);
  Progress read_some();
  void release_buffers();
  Progress write_some(std::string_view bytes);
  Progress tls_setback(int returned);
  bool add_tls(const TlsContext& context);
  Task<Result<void>> handshake();
  Task<Result<void>> wait(Socket::wait_type readiness);
  [[nodiscard]] Error failure() const { return {Errc::disconnected, failure_}; }
  static const BIO_METHOD* socket_bio();

  Socket socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  std::string failure_;  // Why the connection is of no more use; empty while it is sound.
  bool closed_cleanly_ = false;
  // Each wait earns one recv. No call is wasted on EAGAIN, and a flood cannot hog the thread.
  bool may_receive_ = false;
  std::uint64_t bytes_sent_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  // A process may have a thousand watches that are quiet for minutes. Such a connection gives its
  // buffer back, and keeps only what ends an HTTP chunk.
  std::unique_ptr<std::array<char, buffer_bytes>> buffer_;
  std::array<char, 8> remnant_{};
};

}  // namespace keelson::wire
