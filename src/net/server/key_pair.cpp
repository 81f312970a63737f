#include "net/server/key_pair.hpp"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <ctime>
#include <memory>
#include <random>
#include <stdexcept>

namespace keelson::wire {
namespace {

template <class T>
using OpenSslPointer = std::unique_ptr<T, void (*)(T*)>;

void require_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw std::runtime_error{std::string{"making a certificate: "} +
                           (reason != nullptr ? reason : "OpenSSL failed")};
}

template <class T>
OpenSslPointer<T> own(T* made, void (*release)(T*)) {
  require_openssl(made != nullptr);
  return {made, release};
}

OpenSslPointer<BIO> reader_of(const std::string& pem) {
  return own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
}

template <class Write>
std::string written_by(Write write) {
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free_all);
  require_openssl(write(memory.get()) == 1);
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

void add_to_subject(X509* certificate, int field, const std::string& value) {
  const std::vector<unsigned char> bytes(value.begin(), value.end());
  // A string type rather than MBSTRING_UTF8, which would refuse a user name over 64 characters.
  require_openssl(X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field,
                                             V_ASN1_UTF8STRING, bytes.data(),
                                             static_cast<int>(bytes.size()), -1, 0) == 1);
}

void add_extension(X509* certificate, X509* issuer, int name, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const auto extension =
      own(X509V3_EXT_conf_nid(nullptr, &context, name, value.c_str()), X509_EXTENSION_free);
  require_openssl(X509_add_ext(certificate, extension.get(), -1) == 1);
}

std::string alternative_names(const std::vector<std::string>& hosts) {
  std::string names;
  for (const auto& host : hosts) {
    in6_addr parsed{};
    const bool is_address = ::inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
                            ::inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
    if (!names.empty()) names += ',';
    names += (is_address ? "IP:" : "DNS:") + host;
  }
  return names;
}

std::time_t unix_seconds(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

OpenSslPointer<X509> unsigned_certificate(const CertificateTerms& terms, EVP_PKEY* key) {
  auto certificate = own(X509_new(), X509_free);
  X509* made = certificate.get();
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), std::random_device{}() + 1ULL);
  ASN1_TIME_set(X509_getm_notBefore(made), unix_seconds(terms.not_before));
  ASN1_TIME_set(X509_getm_notAfter(made), unix_seconds(terms.not_after));
  X509_set_pubkey(made, key);
  for (const auto& name : terms.organizations) add_to_subject(made, NID_organizationName, name);
  add_to_subject(made, NID_commonName, terms.common_name);
  return certificate;
}

}  // namespace

PemPair make_key_pair(const CertificateTerms& terms, const PemPair* signer) {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto certificate = unsigned_certificate(terms, key.get());
  X509* made = certificate.get();

  OpenSslPointer<X509> signer_certificate{nullptr, X509_free};
  OpenSslPointer<EVP_PKEY> signer_key{nullptr, EVP_PKEY_free};
  if (signer != nullptr) {
    signer_certificate =
        own(PEM_read_bio_X509(reader_of(signer->certificate).get(), nullptr, nullptr, nullptr),
            X509_free);
    signer_key =
        own(PEM_read_bio_PrivateKey(reader_of(signer->key).get(), nullptr, nullptr, nullptr),
            EVP_PKEY_free);
  }
  X509* issuer = signer_certificate ? signer_certificate.get() : made;
  X509_set_issuer_name(made, X509_get_subject_name(issuer));

  add_extension(made, issuer, NID_subject_key_identifier, "hash");
  add_extension(made, issuer, NID_authority_key_identifier, "keyid:always");
  if (terms.authority) {
    add_extension(made, issuer, NID_basic_constraints, "critical,CA:TRUE");
    add_extension(made, issuer, NID_key_usage, "critical,keyCertSign,digitalSignature");
  } else {
    add_extension(made, issuer, NID_key_usage, "critical,digitalSignature");
    add_extension(made, issuer, NID_ext_key_usage, "serverAuth,clientAuth");
  }
  if (!terms.hosts.empty()) {
    add_extension(made, issuer, NID_subject_alt_name, alternative_names(terms.hosts));
  }
  require_openssl(X509_sign(made, signer_key ? signer_key.get() : key.get(), EVP_sha256()) > 0);

  return {.certificate = written_by([&](BIO* out) { return PEM_write_bio_X509(out, made); }),
          .key = written_by([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::optional<WallTime> serves_until(const PemPair& pair, const std::set<std::string>& hosts) {
  const auto no_password = [](char*, int, int, void*) { return 0; };
  const OpenSslPointer<X509> certificate{
      PEM_read_bio_X509(reader_of(pair.certificate).get(), nullptr, no_password, nullptr),
      X509_free};
  const OpenSslPointer<EVP_PKEY> key{
      PEM_read_bio_PrivateKey(reader_of(pair.key).get(), nullptr, no_password, nullptr),
      EVP_PKEY_free};
  const auto names = [&](const std::string& host) {
    return X509_check_ip_asc(certificate.get(), host.c_str(), 0) == 1 ||
           X509_check_host(certificate.get(), host.data(), host.size(),
                           X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1;
  };
  std::tm end{};
  const bool usable = certificate && key &&
                      X509_check_private_key(certificate.get(), key.get()) == 1 &&
                      std::ranges::all_of(hosts, names) &&
                      ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &end) == 1;
  ERR_clear_error();
  if (!usable) return std::nullopt;
  return WallTime{std::chrono::seconds{timegm(&end)}};
}

}  // namespace keelson::wire
