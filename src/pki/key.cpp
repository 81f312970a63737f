#include "pki/key.hpp"
#include "pki/openssl.hpp"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>

namespace keelson::pki {
namespace {

/// Stands in for OpenSSL's own callback, which would prompt on the terminal.
int refuse_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* asked) {
  *static_cast<bool*>(asked) = true;
  return -1;
}

int named_curve(const X509_ALGOR* algorithm) {
  int type = V_ASN1_UNDEF;
  const void* parameter = nullptr;
  X509_ALGOR_get0(nullptr, &type, &parameter, algorithm);
  if (type != V_ASN1_OBJECT) return NID_undef;
  return OBJ_obj2nid(static_cast<const ASN1_OBJECT*>(parameter));
}

/// A key with only its curve. Setting a curve up costs more than copying one, so each is kept.
template <int Curve>
const EVP_PKEY* blank_key() {
  static const EVP_PKEY* const blank = [] {
    const Owned<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr)};
    EVP_PKEY* key = nullptr;
    const bool made = context && EVP_PKEY_paramgen_init(context.get()) == 1 &&
                      EVP_PKEY_CTX_set_group_name(context.get(), OBJ_nid2sn(Curve)) == 1 &&
                      EVP_PKEY_paramgen(context.get(), &key) == 1;
    return made ? key : nullptr;
  }();
  return blank;
}

const EVP_PKEY* blank_key_on(int curve) {
  switch (curve) {
    case NID_secp224r1: return blank_key<NID_secp224r1>();
    case NID_X9_62_prime256v1: return blank_key<NID_X9_62_prime256v1>();
    case NID_secp384r1: return blank_key<NID_secp384r1>();
    case NID_secp521r1: return blank_key<NID_secp521r1>();
    default: return nullptr;
  }
}

/// OpenSSL checks that the point is on the curve.
Owned<EVP_PKEY> curve_key(int curve, std::string_view point) {
  const EVP_PKEY* blank = blank_key_on(curve);
  // Go reads only uncompressed points.
  if (blank == nullptr || !point.starts_with('\x04')) return nullptr;
  Owned<EVP_PKEY> key{EVP_PKEY_new()};
  if (!key || EVP_PKEY_copy_parameters(key.get(), blank) != 1 ||
      EVP_PKEY_set1_encoded_public_key(key.get(), octets(point), point.size()) != 1) {
    return nullptr;
  }
  return key;
}

bool is_rsa(const EVP_PKEY* key) { return key != nullptr && EVP_PKEY_is_a(key, "RSA") == 1; }

}  // namespace

Result<KeyHandle> read_private_key(std::string_view pem) {
  bool encrypted = false;
  Owned<EVP_PKEY> key{
      PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, refuse_passphrase, &encrypted)};
  if (key) return KeyHandle{std::move(key)};
  return failure(Errc::bad_input, encrypted ? "the key is encrypted; give one with no passphrase"
                                            : "holds no private key in PEM form");
}

Result<KeyHandle> read_rsa_public_key(std::string_view pem) {
  bool encrypted = false;
  Owned<EVP_PKEY> key{
      PEM_read_bio_PUBKEY(reader_of(pem).get(), nullptr, refuse_passphrase, &encrypted)};
  if (!is_rsa(key.get())) return failure(Errc::malformed, "not an RSA public key in PEM form");
  return KeyHandle{std::move(key)};
}

Result<KeyHandle> decode_public_key(const X509_PUBKEY* encoded) {
  ASN1_OBJECT* type = nullptr;
  const unsigned char* bytes = nullptr;
  int size = 0;
  X509_ALGOR* algorithm = nullptr;
  X509_PUBKEY_get0_param(&type, &bytes, &size, &algorithm, encoded);
  Owned<EVP_PKEY> key;
  switch (OBJ_obj2nid(type)) {
    case NID_X9_62_id_ecPublicKey:
      key = curve_key(named_curve(algorithm), view_of(bytes, size));
      break;
    case NID_rsaEncryption: key.reset(d2i_PublicKey(EVP_PKEY_RSA, nullptr, &bytes, size)); break;
    case NID_ED25519:
      key.reset(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes,
                                            static_cast<std::size_t>(size)));
      break;
    default: break;
  }
  if (!key) return failure(Errc::malformed, "the key is not a valid RSA, ECDSA or Ed25519 key");
  return KeyHandle{std::move(key)};
}

// PKCS#1 v1.5 is OpenSSL's padding for an RSA key unless it is told otherwise.
Result<std::string> sign_rsa_sha256(const KeyHandle& key, std::string_view message) {
  if (!is_rsa(key.get())) return failure(Errc::bad_input, "the key is not an RSA key");
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key.get()));
  std::string signature(size, '\0');
  const Owned<EVP_MD_CTX> context{EVP_MD_CTX_new()};
  if (!context ||
      EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), writable_octets(signature), &size, octets(message),
                     message.size()) != 1) {
    return failure(Errc::failed, "OpenSSL could not sign with the key");
  }
  signature.resize(size);
  return signature;
}

bool verify_rsa_sha256(const KeyHandle& key, std::string_view message, std::string_view signature) {
  const Owned<EVP_MD_CTX> context{EVP_MD_CTX_new()};
  const bool valid =
      context && is_rsa(key.get()) &&
      EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
      EVP_DigestVerify(context.get(), octets(signature), signature.size(), octets(message),
                       message.size()) == 1;
  ERR_clear_error();
  return valid;
}

}  // namespace keelson::pki
