#pragma once
#include <openssl/types.h>

#include <string>

/// \file
/// What keeps a thousand TLS connections small. Those that are opened close together resume one
/// session: that spares the server a signature for each, and they share its certificates.

namespace keelson::wire {

/// Has a client's context remember its latest session.
void remember_sessions(SSL_CTX* context);
/// Before the handshake. `name` is the server's, as it is to be verified.
void offer_session(SSL* connection, const std::string& name);
/// After it. They take 4 KiB, and with no renegotiation OpenSSL has no more use for them.
void forget_key_exchange(SSL* connection);

}  // namespace keelson::wire
