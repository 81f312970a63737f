#include "bench/scenarios/floor.hpp"

#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "bench/common/openssl.hpp"
#include "bench/common/progress.hpp"
#include "bench/server/protocol.hpp"

namespace keelson::bench {
namespace {

/// This reader outruns the server. Were it woken for every record, the floor would be mostly the
/// cost of waking, which would flatter whatever is compared with it.
constexpr int bytes_per_wake = 256 << 10;

auto connect_verified(const ClusterConfig& server) {
  const auto context = own(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const auto authority = from_pem(server.certificate_authority.data, PEM_read_bio_X509, X509_free);
  require_openssl(X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get()) == 1);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_read_ahead(context.get(), 1);
  SSL_CTX_set_default_read_buffer_len(context.get(), bytes_per_wake);

  auto session = own(SSL_new(context.get()), SSL_free);
  const std::string address = server.server.substr(server.server.rfind('/') + 1);
  BIO* socket = own(BIO_new_connect(address.c_str()), BIO_free_all).release();
  SSL_set_bio(session.get(), socket, socket);
  require_openssl(SSL_connect(session.get()) == 1);
  ::setsockopt(SSL_get_fd(session.get()), SOL_SOCKET, SO_RCVLOWAT, &bytes_per_wake,
               sizeof bytes_per_wake);
  return session;
}

}  // namespace

Floor measure_floor(const ClusterConfig& server, const Schedule& events, Encoding encoding) {
  Progress progress{fmt::format("reading {} events with bare OpenSSL", events.events),
                    events.events};
  const auto session = connect_verified(server);
  // The answer to HTTP/1.0 has no chunks to parse.
  const std::string order =
      to_text(to_json(Order{.verb = Verb::rehearse, .schedule = events, .encoding = encoding}));
  const std::string request = fmt::format("POST {} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}",
                                          orders_path, order.size(), order);
  std::size_t size = 0;
  require_openssl(SSL_write_ex(session.get(), request.data(), request.size(), &size) == 1);

  std::string record(SSL3_RT_MAX_PLAIN_LENGTH, '\0');
  std::string unread;
  std::uint64_t read = 0;
  std::uint64_t bytes = 0;
  const Duration cpu = cpu_time();
  for (bool in_body = false; read < events.events;) {
    require_openssl(SSL_read_ex(session.get(), record.data(), record.size(), &size) == 1);
    std::string_view rest = unread.append(record, 0, size);
    if (!in_body) {
      const std::size_t blank_line = rest.find("\r\n\r\n");
      if (blank_line == std::string_view::npos) continue;
      rest.remove_prefix(blank_line + 4);
      in_body = true;
    }
    while (const std::size_t event = first_event_size(rest, encoding)) {
      rest.remove_prefix(event);
      bytes += event;
      if (++read % 1024 == 0) progress.reached(read);
    }
    unread.erase(0, unread.size() - rest.size());
  }
  return {microseconds_each(cpu_time() - cpu, read), bytes / read};
}

}  // namespace keelson::bench
