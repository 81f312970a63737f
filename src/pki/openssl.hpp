#pragma once
#include <keelson/result.hpp>

#include <openssl/evp.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>
#include <string_view>

/// \file
/// Ownership and byte conversions for OpenSSL's C interface.

namespace keelson::pki {

struct Free {
  void operator()(ASN1_STRING* object) const { ASN1_STRING_free(object); }
  void operator()(AUTHORITY_KEYID* object) const { AUTHORITY_KEYID_free(object); }
  void operator()(BASIC_CONSTRAINTS* object) const { BASIC_CONSTRAINTS_free(object); }
  void operator()(BIGNUM* object) const { BN_free(object); }
  void operator()(BIO* object) const { BIO_free(object); }
  void operator()(EVP_MD_CTX* object) const { EVP_MD_CTX_free(object); }
  void operator()(EVP_PKEY* object) const { EVP_PKEY_free(object); }
  void operator()(EVP_PKEY_CTX* object) const { EVP_PKEY_CTX_free(object); }
  void operator()(EXTENDED_KEY_USAGE* object) const { EXTENDED_KEY_USAGE_free(object); }
  void operator()(GENERAL_NAME* object) const { GENERAL_NAME_free(object); }
  void operator()(GENERAL_NAMES* object) const { GENERAL_NAMES_free(object); }
  void operator()(X509* object) const { X509_free(object); }
  void operator()(X509_EXTENSIONS* object) const {
    sk_X509_EXTENSION_pop_free(object, X509_EXTENSION_free);
  }
  void operator()(X509_NAME* object) const { X509_NAME_free(object); }
  void operator()(X509_REQ* object) const { X509_REQ_free(object); }
  void operator()(unsigned char* memory) const { OPENSSL_free(memory); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

[[nodiscard]] const unsigned char* octets(std::string_view bytes);
[[nodiscard]] unsigned char* writable_octets(std::string& bytes);
[[nodiscard]] std::string_view view_of(const unsigned char* bytes, int size);
[[nodiscard]] std::string_view view_of(const ASN1_STRING* text);

/// What one of OpenSSL's `i2d` functions writes. Empty if it fails.
template <class T>
[[nodiscard]] std::string der_of(const T* value, int (*encode)(const T*, unsigned char**)) {
  unsigned char* bytes = nullptr;
  const int size = encode(value, &bytes);
  const Owned<unsigned char> owner{bytes};
  return std::string{view_of(bytes, size)};
}

/// A stream over `text`, which must outlive it.
[[nodiscard]] Owned<BIO> reader_of(std::string_view text);

/// An error that says `cause`. It empties the thread's OpenSSL error queue, whose leftovers would
/// be blamed on the next TLS call that the thread makes.
[[nodiscard]] Error failure(Errc code, std::string cause);

}  // namespace keelson::pki
