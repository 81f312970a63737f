#include "bench/cluster/requests.hpp"

#include <openssl/pem.h>

#include <vector>

#include "bench/common/openssl.hpp"

namespace keelson::bench {
namespace {

void add_to_name(X509_NAME* name, int field, const std::string& value) {
  const std::vector<unsigned char> bytes(value.begin(), value.end());
  require_openssl(X509_NAME_add_entry_by_NID(name, field, MBSTRING_UTF8, bytes.data(),
                                             static_cast<int>(bytes.size()), -1, 0) == 1);
}

}  // namespace

std::string kubelet_request(std::string_view node) {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto subject = own(X509_NAME_new(), X509_NAME_free);
  add_to_name(subject.get(), NID_organizationName, "system:nodes");
  add_to_name(subject.get(), NID_commonName, "system:node:" + std::string{node});

  const auto request = own(X509_REQ_new(), X509_REQ_free);
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free_all);
  require_openssl(X509_REQ_set_subject_name(request.get(), subject.get()) == 1 &&
                  X509_REQ_set_pubkey(request.get(), key.get()) == 1 &&
                  X509_REQ_sign(request.get(), key.get(), EVP_sha256()) > 0 &&
                  PEM_write_bio_X509_REQ(memory.get(), request.get()) == 1);
  std::string pem(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

bool issued_by(std::string_view authority, std::string_view certificate, std::string_view request) {
  const auto issued = from_pem(certificate, PEM_read_bio_X509, X509_free);
  const auto asked = from_pem(request, PEM_read_bio_X509_REQ, X509_REQ_free);
  if (EVP_PKEY_eq(X509_get0_pubkey(issued.get()), X509_REQ_get0_pubkey(asked.get())) != 1 ||
      X509_NAME_cmp(X509_get_subject_name(issued.get()), X509_REQ_get_subject_name(asked.get())) !=
          0) {
    throw Failure{"a certificate does not have the key and subject that were asked for"};
  }
  const auto issuer = from_pem(authority, PEM_read_bio_X509, X509_free);
  const bool verified = X509_verify(issued.get(), X509_get0_pubkey(issuer.get())) == 1;
  ERR_clear_error();
  return verified;
}

}  // namespace keelson::bench
