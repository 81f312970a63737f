#pragma once
#include <keelson/result.hpp>

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace keelson::pki {

/// A key of any type. It is a cheap shared handle that any thread may use.
using KeyHandle = std::shared_ptr<EVP_PKEY>;

/// The first private key in PEM text. Errors: `bad_input`, also for one that is encrypted.
[[nodiscard]] Result<KeyHandle> read_private_key(std::string_view pem);
/// A PEM SubjectPublicKeyInfo that holds an RSA key. Errors: `malformed`.
[[nodiscard]] Result<KeyHandle> read_rsa_public_key(std::string_view pem);

/// Decodes an RSA, Ed25519 or NIST-curve key without OpenSSL's search for a decoder, which in 3.0
/// costs more than checking a signature. Errors: `malformed`, also for any other type of key.
[[nodiscard]] Result<KeyHandle> decode_public_key(const X509_PUBKEY* encoded);

/// RSASSA-PKCS1-v1_5 with SHA-256. Errors: `bad_input` for a key that is not RSA.
[[nodiscard]] Result<std::string> sign_rsa_sha256(const KeyHandle& key, std::string_view message);
[[nodiscard]] bool verify_rsa_sha256(const KeyHandle& key, std::string_view message,
                                     std::string_view signature);

}  // namespace keelson::pki
