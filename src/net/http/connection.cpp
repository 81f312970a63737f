#include "net/http/connection.hpp"
#include "net/http/address.hpp"
#include "net/http/tls_sessions.hpp"

#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <typeinfo>

namespace keelson::wire {
namespace asio = boost::asio;

namespace {

/// HTTP/1.1 has no ping, so TCP must notice a peer that vanished: it does within 45 seconds.
void tune_socket(int descriptor) {
  const auto set = [descriptor](int level, int option, int value) {
    ::setsockopt(descriptor, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, 45'000);
}

bool would_block() { return errno == EAGAIN || errno == EINTR; }

constexpr std::string_view closed_by_peer = "the peer closed the connection";

}  // namespace

Executor socket_executor(const Executor& executor) {
  using Strand = asio::strand<asio::io_context::executor_type>;
  const Executor strand = new_strand(executor);
  if (strand.target_type() != typeid(Strand)) return executor;
  return strand.target<Strand>()->get_inner_executor();
}

Connection::Connection(Socket socket) : socket_(std::move(socket)), tls_(nullptr, SSL_free) {
  tune_socket(descriptor());
}

Connection::~Connection() = default;

Connection::Progress Connection::receive(char* into, std::size_t size) {
  if (!std::exchange(may_receive_, false)) return {};
  const auto count = ::recv(descriptor(), into, size, MSG_DONTWAIT);
  if (count > 0) return {.bytes = static_cast<std::size_t>(count)};
  if (count == 0) {
    failure_ = closed_by_peer;
    closed_cleanly_ = !tls_;
  } else if (!would_block()) {
    failure_ = std::generic_category().message(errno);
  }
  return {};
}

Connection::Progress Connection::send(std::string_view bytes) {
  const auto count = ::send(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) {
    if (!would_block()) failure_ = std::generic_category().message(errno);
    return {.wait = Socket::wait_write};
  }
  bytes_sent_ += static_cast<std::size_t>(count);
  return {.bytes = static_cast<std::size_t>(count)};
}

/// OpenSSL's own socket BIO would raise SIGPIPE.
const BIO_METHOD* Connection::socket_bio() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "keelson socket");
    BIO_meth_set_read_ex(made, [](BIO* bio, char* into, std::size_t size, std::size_t* count) {
      auto* self = static_cast<Connection*>(BIO_get_data(bio));
      BIO_clear_retry_flags(bio);
      *count = self->receive(into, size).bytes;
      if (*count == 0 && self->failure_.empty()) BIO_set_retry_read(bio);
      return *count > 0 ? 1 : 0;
    });
    BIO_meth_set_write_ex(made,
                          [](BIO* bio, const char* from, std::size_t size, std::size_t* count) {
                            auto* self = static_cast<Connection*>(BIO_get_data(bio));
                            BIO_clear_retry_flags(bio);
                            *count = self->send({from, size}).bytes;
                            if (*count == 0 && self->failure_.empty()) BIO_set_retry_write(bio);
                            return *count > 0 ? 1 : 0;
                          });
    BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return made;
  }();
  return method;
}

Connection::Progress Connection::tls_setback(int returned) {
  const int cause = SSL_get_error(tls_.get(), returned);
  if (cause == SSL_ERROR_WANT_READ) return {};
  if (cause == SSL_ERROR_WANT_WRITE) return {.wait = Socket::wait_write};
  if (cause == SSL_ERROR_ZERO_RETURN) {
    closed_cleanly_ = true;
    failure_ = closed_by_peer;
  }
  std::string reason = take_tls_error();
  if (failure_.empty()) failure_ = std::move(reason);
  return {};
}

Connection::Progress Connection::read_some() {
  if (!buffer_) {
    buffer_ = std::make_unique_for_overwrite<std::array<char, buffer_bytes>>();
    std::ranges::copy(remnant_, buffer_->begin());
  }
  char* const into = buffer_->data() + end_;
  const std::size_t room = buffer_bytes - end_;
  if (!tls_) return receive(into, room);
  std::size_t count = 0;
  const int returned = SSL_read_ex(tls_.get(), into, room, &count);
  return returned == 1 ? Progress{.bytes = count} : tls_setback(returned);
}

void Connection::release_buffers() {
  if (end_ > remnant_.size()) return;
  std::copy_n(buffer_->begin(), end_, remnant_.begin());
  buffer_.reset();
  if (tls_) SSL_free_buffers(tls_.get());
}

Connection::Progress Connection::write_some(std::string_view bytes) {
  if (!tls_) return send(bytes);
  std::size_t count = 0;
  const int returned = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count);
  return returned == 1 ? Progress{.bytes = count} : tls_setback(returned);
}

Task<Result<void>> Connection::wait(Socket::wait_type readiness) {
  const auto cancellation = co_await asio::this_coro::cancellation_state;
  if (cancellation.cancelled() != asio::cancellation_type::none) co_return cancelled_error();
  boost::system::error_code failed;
  co_await socket_.async_wait(readiness, asio::redirect_error(asio::use_awaitable, failed));
  if (failed == asio::error::operation_aborted) co_return cancelled_error();
  if (failed) co_return Error{Errc::disconnected, failed.message()};
  if (readiness == Socket::wait_read) may_receive_ = true;
  // SSL_get_error reads this thread's queue, where others' code may have left something.
  if (tls_) ERR_clear_error();
  co_return Result<void>{};
}

Task<Result<void>> Connection::connect(asio::ip::tcp::endpoint peer, Deadline* deadline) {
  boost::system::error_code ignored;
  static_cast<void>(socket_.non_blocking(true, ignored));
  int failed =
      ::connect(descriptor(), peer.data(), static_cast<socklen_t>(peer.size())) == 0 ? 0 : errno;
  // Only now can shutting the socket down interrupt it.
  deadline->guard(descriptor());
  if (failed == EINPROGRESS) {
    if (auto ready = co_await wait(Socket::wait_write); !ready) co_return ready;
    socklen_t size = sizeof failed;
    ::getsockopt(descriptor(), SOL_SOCKET, SO_ERROR, &failed, &size);
  }
  if (failed != 0) co_return Error{Errc::disconnected, std::generic_category().message(failed)};
  co_return Result<void>{};
}

bool Connection::add_tls(const TlsContext& context) {
  decltype(tls_) session{SSL_new(context.get()), SSL_free};
  BIO* beneath = session ? BIO_new(tls_ ? BIO_f_ssl() : socket_bio()) : nullptr;
  if (beneath == nullptr) return false;
  if (tls_) {
    BIO_set_ssl(beneath, tls_.release(), BIO_CLOSE);
  } else {
    BIO_set_data(beneath, this);
    BIO_set_init(beneath, 1);
  }
  SSL_set_bio(session.get(), beneath, beneath);
  tls_ = std::move(session);
  return true;
}

Task<Result<void>> Connection::handshake() {
  ERR_clear_error();
  for (int returned = 0; (returned = SSL_do_handshake(tls_.get())) != 1;) {
    const Progress progress = tls_setback(returned);
    if (!failure_.empty()) {
      const long verdict = SSL_get_verify_result(tls_.get());
      if (verdict != X509_V_OK && SSL_get_verify_mode(tls_.get()) != SSL_VERIFY_NONE) {
        failure_ = std::string{"the peer's certificate is not trusted: "} +
                   X509_verify_cert_error_string(verdict);
      }
      co_return failure().during("TLS handshake");
    }
    if (auto ready = co_await wait(progress.wait); !ready) co_return ready;
  }
  forget_key_exchange(tls_.get());
  co_return Result<void>{};
}

Task<Result<void>> Connection::connect_tls(TlsContext context, std::string name) {
  bool ready = add_tls(context);
  if (ready && is_ip_address(name)) {
    ready = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), name.c_str()) == 1;
  } else if (ready) {
    if (name.ends_with('.')) name.pop_back();
    SSL_set_hostflags(tls_.get(),
                      X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    ready =
        !name.empty() &&
        X509_VERIFY_PARAM_set1_host(SSL_get0_param(tls_.get()), name.data(), name.size()) == 1 &&
        SSL_set_tlsext_host_name(tls_.get(), name.c_str()) == 1;
  }
  if (!ready) co_return Error{Errc::disconnected, take_tls_error()}.during("starting TLS");
  offer_session(tls_.get(), name);
  SSL_set_connect_state(tls_.get());
  co_return co_await handshake();
}

Task<Result<void>> Connection::accept_tls(TlsContext context) {
  if (!add_tls(context)) co_return Error{Errc::disconnected, take_tls_error()};
  SSL_set_accept_state(tls_.get());
  co_return co_await handshake();
}

std::string Connection::peer_name() const {
  const X509* certificate = tls_ ? SSL_get0_peer_certificate(tls_.get()) : nullptr;
  if (certificate == nullptr) return {};
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int place = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (place < 0) return {};
  unsigned char* text = nullptr;
  const int size =
      ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, place)));
  if (size < 0) return {};
  std::string name(text, text + size);
  OPENSSL_free(text);
  return name;
}

Task<Result<void>> Connection::write(std::string_view bytes) {
  if (tls_) ERR_clear_error();
  while (!bytes.empty()) {
    const Progress progress = write_some(bytes);
    bytes.remove_prefix(progress.bytes);
    if (progress.bytes > 0) continue;
    // Taken, not copied: the peer may have answered before it closed, and that can still be read.
    if (!failure_.empty()) co_return Error{Errc::disconnected, std::exchange(failure_, {})};
    if (auto ready = co_await wait(progress.wait); !ready) co_return ready;
  }
  co_return Result<void>{};
}

Task<Result<void>> Connection::fill() {
  const bool busy = end_ >= buffer_bytes / 4;
  std::memmove(buffer_ ? buffer_->data() : remnant_.data(), buffered().data(), end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  const std::size_t had = end_;
  if (had == buffer_bytes) co_return Error{Errc::malformed, "a header or line is too long"};
  if (tls_) ERR_clear_error();
  while (failure_.empty() && end_ < buffer_bytes) {
    const Progress progress = read_some();
    end_ += progress.bytes;
    if (progress.bytes > 0) continue;
    if (end_ > had || !failure_.empty()) break;
    if (!busy) release_buffers();
    if (auto ready = co_await wait(progress.wait); !ready) co_return ready;
  }
  if (end_ == had) co_return failure();
  co_return Result<void>{};
}

bool Connection::is_quiet() {
  if (!failure_.empty() || begin_ != end_) return false;
  if (tls_ && SSL_has_pending(tls_.get()) == 1) return false;
  char next = 0;
  return ::recv(descriptor(), &next, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && would_block();
}

void Connection::finish_sending() {
  if (tls_ && failure_.empty()) {
    SSL_shutdown(tls_.get());
    ERR_clear_error();
  }
  ::shutdown(descriptor(), SHUT_WR);
}

}  // namespace keelson::wire
