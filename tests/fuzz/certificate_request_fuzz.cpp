// The input as PEM text, as the DER of a certificate request, and as a TPM's attestation.
#include "fuzz/target.hpp"
#include "identity_support/reencoded.hpp"
#include "pki/openssl.hpp"
#include "pki/request.hpp"
#include "pki/tpm.hpp"

#include <openssl/err.h>

namespace keelson::fuzz {
namespace {

void check_pem(std::string_view input) {
  const pki::PemText pem = pki::read_pem(input);
  std::string text;
  for (const pki::PemBlock& block : pem.blocks) text += pki::write_pem(block.type, block.bytes);
  const pki::PemText again = pki::read_pem(text);
  expect(again.ends_cleanly && again.blocks == pem.blocks, "PEM blocks read back the same");
}

/// We decode keys ourselves, for speed.
void check_against_openssl(const pki::Request& request) {
  const std::string& der = request.pem.blocks.front().bytes;
  const unsigned char* next = pki::octets(der);
  const pki::Owned<X509_REQ> theirs{d2i_X509_REQ(nullptr, &next, std::ssize(der))};
  EVP_PKEY* const key = theirs ? X509_REQ_get0_pubkey(theirs.get()) : nullptr;
  const bool verified = key != nullptr && X509_REQ_verify(theirs.get(), key) == 1;
  ERR_clear_error();
  expect(verified, "OpenSSL accepts any signature that we do");
}

void check_certificate_request(std::string_view text) {
  const auto request = pki::parse_request(text);
  if (!request) return expect_refusal(request.error(), Errc::malformed);
  expect(request->subject.common_name.find('\0') == std::string::npos, "a name holds no NUL");
  const std::string& der = request->pem.blocks.front().bytes;
  expect(test::reencoded(der) == der, "what is accepted re-encodes to the same bytes");
  for (const IpAddress& address : request->names.addresses) {
    expect(IpAddress::parse(address.text()) == address, "an address reads back the same");
  }
  if (const auto key = pki::public_key_of(*request)) std::ignore = pki::tpm_name(*key);
  const auto verified = pki::verify_signature(*request);
  if (!verified) return expect_refusal(verified.error(), Errc::malformed);
  check_against_openssl(*request);
}

void check_attestation(std::string_view input) {
  const auto name = pki::certified_name(input);
  if (!name) return expect_refusal(name.error(), Errc::malformed);
  constexpr std::size_t fixed_size = 4 + 2 + 2 + 2 + 25 + 2 + 2;
  expect(input.starts_with("\xFF\x54\x43\x47\x80\x17"), "an attestation has the right type");
  expect(input.size() >= fixed_size + name->size() && input.find(*name) != std::string_view::npos,
         "an attestation has room for every field, and the name inside it");
}

void check_all_encodings(std::string_view input) {
  check_pem(input);
  check_certificate_request(input);
  check_certificate_request(pki::write_pem("CERTIFICATE REQUEST", input));
  check_attestation(input);
}

const Registration certificate_request_target{"certificate_request", check_all_encodings};

}  // namespace
}  // namespace keelson::fuzz
