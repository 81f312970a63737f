#pragma once
#include <openssl/types.h>

namespace keelson::wire {

/// Trusts what the system does. As in Go, SSL_CERT_FILE stands in for the system's bundle, and
/// SSL_CERT_DIR for its folder.
void trust_system_roots(SSL_CTX* context);

}  // namespace keelson::wire
