#include "net/http/tls_verify.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>

namespace keelson::wire {
namespace {

void free_certificates(STACK_OF(X509) * certificates) { sk_X509_pop_free(certificates, X509_free); }
using OwnedCertificates = std::unique_ptr<STACK_OF(X509), decltype(&free_certificates)>;

/// Only finds candidates. Whether one may issue certificates is checked once the chain is built.
int is_signed_by(X509_STORE_CTX* /*check*/, X509* certificate, X509* issuer) {
  if (X509_NAME_cmp(X509_get_issuer_name(certificate), X509_get_subject_name(issuer)) != 0)
    return 0;
  return X509_verify(certificate, X509_get0_pubkey(issuer)) == 1 ? 1 : 0;
}

/// The same check as `failed`, in full, with one anchor.
bool verifies_with(X509_STORE_CTX* failed, X509* anchor) {
  const OwnedCertificates only{sk_X509_new_null(), free_certificates};
  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> check{X509_STORE_CTX_new(),
                                                                              X509_STORE_CTX_free};
  if (!only || !check || X509_add_cert(only.get(), anchor, X509_ADD_FLAG_UP_REF) != 1 ||
      X509_STORE_CTX_init(check.get(), X509_STORE_CTX_get0_store(failed),
                          X509_STORE_CTX_get0_cert(failed),
                          X509_STORE_CTX_get0_untrusted(failed)) != 1 ||
      X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(check.get()),
                             X509_STORE_CTX_get0_param(failed)) != 1) {
    return false;
  }
  X509_STORE_CTX_set0_trusted_stack(check.get(), only.get());
  return X509_verify_cert(check.get()) == 1;
}

using AnchorTest = bool (*)(X509_STORE_CTX* failed, X509* anchor);

int verify_with_any_anchor(X509_STORE_CTX* check, AnchorTest test) {
  // Errors left in the queue would be taken for those of a handshake that goes on.
  ERR_set_mark();
  bool verified = X509_verify_cert(check) == 1;
  const OwnedCertificates anchors{
      verified ? nullptr : X509_STORE_get1_all_certs(X509_STORE_CTX_get0_store(check)),
      free_certificates};
  for (int index = 0; !verified && index < sk_X509_num(anchors.get()); ++index) {
    verified = test(check, sk_X509_value(anchors.get(), index));
  }
  ERR_pop_to_mark();
  if (verified) X509_STORE_CTX_set_error(check, X509_V_OK);
  return verified ? 1 : 0;
}

/// OpenSSL's level 1 is 80 bits of security, which is RSA's at 1024 bits. It still refuses SHA-1.
constexpr int short_key_level = 1;
constexpr int short_key_security_bits = 80;

/// OpenSSL takes a certificate that has its issuer's subject for self-signed, and looks no further.
/// This makes the checks of the issuer for it, and refuses one whose names are constrained.
bool issued_its_namesake(X509* anchor, X509* server) {
  int bits = 0;
  return X509_self_signed(server, 0) == 1 && is_signed_by(nullptr, server, anchor) == 1 &&
         X509_get_signature_info(server, nullptr, nullptr, &bits, nullptr) == 1 &&
         std::min(bits, EVP_PKEY_get_security_bits(X509_get0_pubkey(anchor))) >=
             short_key_security_bits &&
         X509_check_purpose(anchor, X509_PURPOSE_SSL_SERVER, 1) == 1 &&
         (X509_get_extension_flags(anchor) & EXFLAG_CRITICAL) == 0 &&
         X509_get_ext_by_NID(anchor, NID_name_constraints, -1) < 0 &&
         X509_cmp_current_time(X509_get0_notBefore(anchor)) < 0 &&
         X509_cmp_current_time(X509_get0_notAfter(anchor)) > 0;
}

int verify_server(X509_STORE_CTX* check, void* /*user*/) {
  X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(check), short_key_level);
  return verify_with_any_anchor(check, [](X509_STORE_CTX* failed, X509* anchor) {
    X509* server = X509_STORE_CTX_get0_cert(failed);
    return verifies_with(failed, issued_its_namesake(anchor, server) ? server : anchor);
  });
}

int verify_client(X509_STORE_CTX* check, void* /*user*/) {
  return verify_with_any_anchor(check, verifies_with);
}

}  // namespace

void try_every_anchor(SSL_CTX* context) {
  SSL_CTX_set_cert_verify_callback(context, verify_client, nullptr);
}

void verify_as_kubectl_does(SSL_CTX* context) {
  // Not for a server, whose peers could have it check a signature for each pair of certificates.
  X509_STORE_set_check_issued(SSL_CTX_get_cert_store(context), is_signed_by);
  static const auto usual = SSL_CTX_get_security_callback(context);
  SSL_CTX_set_security_callback(context, [](const SSL* session, const SSL_CTX* owner, int operation,
                                            int bits, int nid, void* other, void* user) {
    const int subject = operation & ~SSL_SECOP_PEER;  // NOLINT(*-signed-bitwise)
    const bool is_key = subject == SSL_SECOP_EE_KEY || subject == SSL_SECOP_CA_KEY;
    if (is_key && bits >= short_key_security_bits) return 1;
    return usual(session, owner, operation, bits, nid, other, user);
  });
  SSL_CTX_set_cert_verify_callback(context, verify_server, nullptr);
}

}  // namespace keelson::wire
