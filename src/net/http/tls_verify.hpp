#pragma once
#include <openssl/types.h>

/// \file
/// Where OpenSSL's defaults would refuse certificates that Go, and so kubectl, accepts.

namespace keelson::wire {

/// OpenSSL picks one anchor by name and key identifier, and never goes back. With this, each one is
/// tried before a peer is refused.
void try_every_anchor(SSL_CTX* context);

/// For a client. Besides `try_every_anchor`, an issuer is any certificate of the right name whose
/// key made the signature, and RSA keys, ours and the server's, may have 1024 bits. The rest of the
/// system's security level stays.
void verify_as_kubectl_does(SSL_CTX* context);

}  // namespace keelson::wire
