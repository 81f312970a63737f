#include "net/http/tls_sessions.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <chrono>
#include <memory>
#include <mutex>

namespace keelson::wire {
namespace {

/// A resumed session's certificates are not verified again, so one is offered for no longer than
/// this after they were.
constexpr std::chrono::minutes longest_resumption{1};

struct LatestSession {
  std::mutex mutex;
  std::unique_ptr<SSL_SESSION, decltype(&SSL_SESSION_free)> session{nullptr, SSL_SESSION_free};
  std::string name;
  std::chrono::steady_clock::time_point verified;
};

template <class T>
void free_extra(void* /*parent*/, void* extra, CRYPTO_EX_DATA* /*all*/, int /*index*/,
                long /*number*/, void* /*pointer*/) {
  delete static_cast<T*>(extra);
}

int latest_session_index() {
  static const int index =
      SSL_CTX_get_ex_new_index(0, nullptr, nullptr, nullptr, free_extra<LatestSession>);
  return index;
}

int server_name_index() {
  static const int index =
      SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, free_extra<std::string>);
  return index;
}

LatestSession& latest_of(const SSL* connection) {
  return *static_cast<LatestSession*>(
      SSL_CTX_get_ex_data(SSL_get_SSL_CTX(connection), latest_session_index()));
}

/// OpenSSL spoils a session that a connection has used, so this keeps a copy and offers copies.
int keep_session(SSL* connection, SSL_SESSION* session) {
  if (SSL_session_reused(connection) == 1) return 0;
  LatestSession& latest = latest_of(connection);
  const std::scoped_lock lock{latest.mutex};
  latest.session.reset(SSL_SESSION_dup(session));
  latest.name = *static_cast<const std::string*>(SSL_get_ex_data(connection, server_name_index()));
  latest.verified = std::chrono::steady_clock::now();
  return 0;
}

}  // namespace

void remember_sessions(SSL_CTX* context) {
  SSL_CTX_set_ex_data(context, latest_session_index(), new LatestSession);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
  SSL_CTX_sess_set_new_cb(context, keep_session);
}

void offer_session(SSL* connection, const std::string& name) {
  SSL_set_ex_data(connection, server_name_index(), new std::string{name});
  LatestSession& latest = latest_of(connection);
  const std::scoped_lock lock{latest.mutex};
  if (!latest.session || latest.name != name ||
      std::chrono::steady_clock::now() - latest.verified > longest_resumption)
    return;
  SSL_SESSION* copy = SSL_SESSION_dup(latest.session.get());
  SSL_set_session(connection, copy);
  SSL_SESSION_free(copy);
}

void forget_key_exchange(SSL* connection) {
  for (const int side : {SSL_CTRL_GET_TMP_KEY, SSL_CTRL_GET_PEER_TMP_KEY}) {
    EVP_PKEY* key = nullptr;
    if (SSL_ctrl(connection, side, 0, static_cast<void*>(&key)) != 1) continue;
    EVP_PKEY_set_type(key, EVP_PKEY_NONE);
    EVP_PKEY_free(key);
  }
  ERR_clear_error();
}

}  // namespace keelson::wire
