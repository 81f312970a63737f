#pragma once
#include <keelson/cluster_config.hpp>

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace keelson::wire {

/// Immutable once made, so any thread may start sessions from it.
using TlsContext = std::shared_ptr<SSL_CTX>;

/// PEM text, and what to call it in an error.
struct Pem {
  std::string text;
  std::string source;
  bool operator==(const Pem&) const = default;
};

struct TlsMaterial {
  Pem authority;  ///< Empty: a client trusts the system's roots, and a server asks for nothing.
  Pem certificate;
  Pem key;
  bool operator==(const TlsMaterial&) const = default;
};

/// Reads whichever are files. This blocks. Errors: `bad_input`.
[[nodiscard]] Result<TlsMaterial> read_tls_material(const Material& authority,
                                                    const Material& certificate,
                                                    const Material& key);

/// Errors: `bad_input`, naming the source and never quoting it.
[[nodiscard]] Result<TlsContext> make_client_context(const TlsMaterial& material, bool verify);
[[nodiscard]] Result<TlsContext> make_server_context(const TlsMaterial& material);

/// The cause at the root of this thread's OpenSSL error queue, which it empties.
[[nodiscard]] std::string take_tls_error();

}  // namespace keelson::wire
