#pragma once
#include "pki/authority.hpp"

/// \file
/// Each of these fills in one part of a new certificate, and returns false if OpenSSL could not.

namespace keelson::pki {

[[nodiscard]] bool set_random_serial(X509* certificate);
[[nodiscard]] bool set_validity(X509* certificate, WallTime not_before, WallTime not_after);
[[nodiscard]] bool set_subject(X509* certificate, const Subject& subject);
/// The issuer's name, and its key identifier if it has one.
[[nodiscard]] bool set_issuer(X509* certificate, X509* issuer);
/// Copies the key's bytes. `X509_set_pubkey` would encode and decode it, which costs more than
/// checking the request and signing the certificate together.
[[nodiscard]] bool copy_public_key(X509* certificate, X509_REQ* request);
[[nodiscard]] bool set_usages(X509* certificate, const Terms& terms);
/// CA:FALSE.
[[nodiscard]] bool forbid_signing(X509* certificate);
/// Call this after `set_subject`: with no subject, the names are marked critical.
[[nodiscard]] bool set_alt_names(X509* certificate, const AltNames& names);

}  // namespace keelson::pki
