#pragma once
#include <fmt/format.h>

#include "identity_support/requests.hpp"
#include "pki/tpm.hpp"

namespace keelson::test {

/// The parts of a request from a VM with a TPM, whose attestation key is `rsa_key()`.
struct Attested {
  explicit Attested(const std::string& node, std::uint64_t id = 7,
                    const pki::KeyHandle& key = new_key())
      : request(request_pem(node_subject(node), {}, key)),
        identity(fmt::format(
            R"({{"zone":"europe-west1-b","id":{},"name":"{}","project_id":456,"project_name":"p"}})",
            id, node)) {
    attest(from_hex("ff544347801700000000") + std::string(25, '\0') + from_hex("0022") +
           must(pki::tpm_name(key)) + from_hex("0000"));
  }

  void attest(const std::string& bytes) {
    data = bytes;
    signature = must(pki::sign_rsa_sha256(rsa_key(), bytes));
  }

  CertificateSigningRequestSpec spec() const {
    return client_spec(request + pki::write_pem("VM IDENTITY", identity) +
                           pki::write_pem("ATTESTATION DATA", data) +
                           pki::write_pem("ATTESTATION SIGNATURE", signature),
                       "kubelet-bootstrap");
  }

  std::string request;
  std::string identity;
  std::string data;
  std::string signature;
};

}  // namespace keelson::test
