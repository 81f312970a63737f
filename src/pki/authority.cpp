#include "pki/authority.hpp"
#include "pki/certificate_fields.hpp"
#include "pki/openssl.hpp"

#include <fmt/format.h>
#include <openssl/err.h>

#include <algorithm>
#include <ctime>

namespace keelson::pki {
namespace {

Owned<X509> decode_certificate(const PemBlock& block) {
  if (block.type != "CERTIFICATE") return nullptr;
  const unsigned char* next = octets(block.bytes);
  Owned<X509> certificate{d2i_X509(nullptr, &next, static_cast<long>(block.bytes.size()))};
  ERR_clear_error();
  return certificate;
}

Result<Owned<X509>> certificate_for(const KeyHandle& key, const std::string& key_name,
                                    std::string_view pem) {
  bool any = false;
  for (const PemBlock& block : read_pem(pem).blocks) {
    Owned<X509> certificate = decode_certificate(block);
    if (!certificate) continue;
    if (X509_check_private_key(certificate.get(), key.get()) == 1) return certificate;
    any = true;
  }
  return failure(Errc::bad_input, any ? "the certificate does not belong to the key in " + key_name
                                      : "holds no certificate in PEM form");
}

WallTime end_of(const X509* certificate) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &parts) != 1) return {};
  return WallTime{std::chrono::seconds{timegm(&parts)}};
}

/// The digest that matches the key's strength, "" where none is wanted, or null for a key that
/// Kubernetes could not check.
const char* digest_name(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "ED25519") == 1) return "";
  if (EVP_PKEY_is_a(key, "RSA") == 1) return "SHA256";
  if (EVP_PKEY_is_a(key, "EC") != 1) return nullptr;
  switch (EVP_PKEY_get_bits(key)) {
    case 384: return "SHA384";
    case 521: return "SHA512";
    default: return "SHA256";
  }
}

}  // namespace

Result<Authority> Authority::load(const NamedPem& certificates, const NamedPem& key, WallTime now) {
  const auto fault = [](const NamedPem& place, std::string cause) {
    return failure(Errc::bad_input, std::move(cause)).during(place.name);
  };
  auto private_key = read_private_key(key.text);
  if (!private_key) return private_key.error().during(key.name);
  const char* digest = digest_name(private_key->get());
  if (digest == nullptr) return fault(key, "the key is not RSA, ECDSA or Ed25519");

  auto certificate = certificate_for(*private_key, key.name, certificates.text);
  if (!certificate) return certificate.error().during(certificates.name);
  if (X509_check_ca(certificate->get()) == 0) {
    return fault(certificates, "not a CA certificate: it needs CA:TRUE and keyCertSign");
  }
  Authority authority;
  authority.not_after_ = end_of(certificate->get());
  if (authority.not_after_ <= now) {
    return fault(certificates, "the certificate expired at " + format_time(authority.not_after_));
  }
  authority.certificate_ = std::move(*certificate);
  authority.key_ = std::move(*private_key);
  if (*digest != '\0') authority.digest_.reset(EVP_MD_fetch(nullptr, digest, nullptr), EVP_MD_free);
  ERR_clear_error();
  return authority;
}

Result<std::string> Authority::issue(const Request& request, const Terms& terms,
                                     WallTime now) const {
  if (not_after_ <= now) return Error{Errc::failed, "the CA expired at " + format_time(not_after_)};
  if (auto verified = verify_signature(request); !verified) return verified.error();

  const Owned<X509> certificate{X509_new()};
  X509* const made = certificate.get();
  const bool complete =
      made != nullptr && X509_set_version(made, X509_VERSION_3) == 1 && set_random_serial(made) &&
      set_validity(made, terms.not_before, std::min(terms.not_after, not_after_)) &&
      set_subject(made, request.subject) && copy_public_key(made, request.encoded.get()) &&
      set_usages(made, terms) && forbid_signing(made) && set_issuer(made, certificate_.get()) &&
      set_alt_names(made, request.names) && X509_sign(made, key_.get(), digest_.get()) > 0;
  const std::string der = complete ? der_of(made, i2d_X509) : "";
  if (der.empty()) return failure(Errc::failed, "OpenSSL could not make the certificate");
  return write_pem("CERTIFICATE", der);
}

bool is_certificate_chain(std::string_view text) {
  const PemText pem = read_pem(text);
  return !pem.blocks.empty() && std::ranges::all_of(pem.blocks, [](const PemBlock& block) {
    return decode_certificate(block) != nullptr;
  });
}

}  // namespace keelson::pki
