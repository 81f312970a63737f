#pragma once
#include <keelson/kinds/certificates.hpp>

#include <openssl/pem.h>

#include <stdexcept>
#include <string>
#include <vector>
#include "pki/key.hpp"
#include "pki/openssl.hpp"
#include "pki/request.hpp"
#include "support/check.hpp"

/// \file
/// Keys, requests and certificates made and read with OpenSSL's plain calls, apart from the code
/// under test.

namespace keelson::test {

using Pairs = std::vector<std::pair<std::string, std::string>>;

inline void expect(bool worked, const std::string& what) {
  if (!worked) throw std::runtime_error{"could not " + what};
}

/// "RSA", "ED25519" or a curve.
inline pki::KeyHandle new_key(const std::string& type = "P-256") {
  EVP_PKEY* key = nullptr;
  if (type == "RSA") {
    key = EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048});
  } else if (type == "ED25519") {
    key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
  } else {
    key = EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", type.c_str());
  }
  expect(key != nullptr, "make a key");
  return {key, EVP_PKEY_free};
}

inline const pki::KeyHandle& rsa_key() {
  static const pki::KeyHandle key = new_key("RSA");
  return key;
}

inline std::string from_hex(const std::string& hex) {
  long size = 0;
  const pki::Owned<unsigned char> bytes{OPENSSL_hexstr2buf(hex.c_str(), &size)};
  return std::string{pki::view_of(bytes.get(), static_cast<int>(size))};
}

/// The P-256 key whose private scalar is four hexadecimal digits.
inline pki::KeyHandle key_with_scalar(const std::string& hex) {
  const std::string der =
      from_hex("30310201010420" + std::string(60, '0') + hex + "a00a06082a8648ce3d030107");
  return must(pki::read_private_key(pki::write_pem("EC PRIVATE KEY", der)));
}

template <class Write>
std::string written_by(Write write) {
  const pki::Owned<BIO> out{BIO_new(BIO_s_mem())};
  expect(write(out.get()) > 0, "write to memory");
  char* text = nullptr;
  const long size = BIO_ctrl(out.get(), BIO_CTRL_INFO, 0, static_cast<void*>(&text));
  return {text, static_cast<std::size_t>(size)};
}

inline std::string private_pem(const pki::KeyHandle& key) {
  return written_by([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

inline std::string public_pem(const pki::KeyHandle& key) {
  return written_by([&](BIO* out) { return PEM_write_bio_PUBKEY(out, key.get()); });
}

inline const EVP_MD* digest_for(const pki::KeyHandle& key) {
  return EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? nullptr : EVP_sha256();
}

inline void fill_name(X509_NAME* name, const Pairs& attributes) {
  for (const auto& [type, value] : attributes) {
    expect(X509_NAME_add_entry_by_txt(name, type.c_str(), V_ASN1_UTF8STRING, pki::octets(value),
                                      static_cast<int>(value.size()), -1, 0) == 1,
           "add " + type);
  }
}

/// Extensions are spelled as in openssl.cnf.
inline std::string request_pem(const Pairs& subject, const Pairs& extensions = {},
                               const pki::KeyHandle& key = new_key()) {
  const pki::Owned<X509_REQ> request{X509_REQ_new()};
  fill_name(X509_REQ_get_subject_name(request.get()), subject);
  const pki::Owned<X509_EXTENSIONS> list{sk_X509_EXTENSION_new_null()};
  for (const auto& [type, value] : extensions) {
    X509_EXTENSION* made = X509V3_EXT_nconf(nullptr, nullptr, type.c_str(), value.c_str());
    expect(made != nullptr && sk_X509_EXTENSION_push(list.get(), made) > 0, "add " + type);
  }
  expect((extensions.empty() || X509_REQ_add_extensions(request.get(), list.get()) == 1) &&
             X509_REQ_set_pubkey(request.get(), key.get()) == 1 &&
             X509_REQ_sign(request.get(), key.get(), digest_for(key)) > 0,
         "sign a request");
  return written_by([&](BIO* out) { return PEM_write_bio_X509_REQ(out, request.get()); });
}

inline Pairs node_subject(const std::string& node) {
  return {{"O", "system:nodes"}, {"CN", "system:node:" + node}};
}

inline Pairs alt_names(const std::string& names) {
  return names.empty() ? Pairs{} : Pairs{{"subjectAltName", names}};
}

inline CertificateSigningRequestSpec spec_of(std::string signer, std::vector<std::string> usages,
                                             std::string pem, std::string user) {
  return {.request = {std::move(pem)},
          .signer_name = std::move(signer),
          .usages = std::move(usages),
          .username = std::move(user)};
}

inline CertificateSigningRequestSpec client_spec(std::string pem, std::string user) {
  return spec_of("kubernetes.io/kube-apiserver-client-kubelet",
                 {"digital signature", "client auth"}, std::move(pem), std::move(user));
}

/// A node's request for itself.
inline CertificateSigningRequestSpec serving_spec(const std::string& node,
                                                  const std::string& names) {
  return spec_of("kubernetes.io/kubelet-serving", {"digital signature", "server auth"},
                 request_pem(node_subject(node), alt_names(names)), "system:node:" + node);
}

inline pki::Request parsed(const CertificateSigningRequestSpec& spec) {
  return must(pki::parse_request(spec.request.value));
}

inline std::string self_signed(const pki::KeyHandle& key, long days = 3650,
                               const char* constraints = "critical,CA:TRUE") {
  const pki::Owned<X509> owner{X509_new()};
  X509* const made = owner.get();
  X509_set_version(made, X509_VERSION_3);
  fill_name(X509_get_subject_name(made), {{"CN", "authority"}});
  X509_set_issuer_name(made, X509_get_subject_name(made));
  X509_gmtime_adj(X509_getm_notBefore(made), -86400L * 10);
  X509_gmtime_adj(X509_getm_notAfter(made), 86400 * days);
  X509_set_pubkey(made, key.get());
  for (const auto& [type, value] :
       Pairs{{"basicConstraints", constraints}, {"subjectKeyIdentifier", "01:02:03"}}) {
    X509_EXTENSION* extension = X509V3_EXT_nconf(nullptr, nullptr, type.c_str(), value.c_str());
    X509_add_ext(made, extension, -1);
    X509_EXTENSION_free(extension);
  }
  expect(X509_sign(made, key.get(), digest_for(key)) > 0, "sign a certificate");
  return written_by([&](BIO* out) { return PEM_write_bio_X509(out, made); });
}

class Certificate {
 public:
  explicit Certificate(const std::string& pem)
      : x509_(PEM_read_bio_X509(pki::reader_of(pem).get(), nullptr, nullptr, nullptr)) {
    expect(x509_ != nullptr, "read a certificate");
  }

  X509* get() const { return x509_.get(); }
  /// As `openssl x509 -text` prints it.
  std::string text() const {
    return written_by([&](BIO* out) { return X509_print(out, get()); });
  }
  std::string subject() const {
    const std::unique_ptr<char, void (*)(char*)> line{
        X509_NAME_oneline(X509_get_subject_name(get()), nullptr, 0),
        [](char* text) { OPENSSL_free(text); }};
    return line.get();
  }
  std::chrono::seconds span() const {
    int days = 0;
    int seconds = 0;
    ASN1_TIME_diff(&days, &seconds, X509_get0_notBefore(get()), X509_get0_notAfter(get()));
    return std::chrono::days{days} + std::chrono::seconds{seconds};
  }
  bool verifies(const Certificate& authority, int purpose = X509_PURPOSE_SSL_CLIENT) const {
    const std::shared_ptr<X509_STORE> roots{X509_STORE_new(), X509_STORE_free};
    const std::shared_ptr<X509_STORE_CTX> check{X509_STORE_CTX_new(), X509_STORE_CTX_free};
    return X509_STORE_add_cert(roots.get(), authority.get()) == 1 &&
           X509_STORE_CTX_init(check.get(), roots.get(), get(), nullptr) == 1 &&
           X509_STORE_CTX_set_purpose(check.get(), purpose) == 1 &&
           X509_verify_cert(check.get()) == 1;
  }

 private:
  pki::Owned<X509> x509_;
};

}  // namespace keelson::test
