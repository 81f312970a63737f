#pragma once
#include "model/base/ip_address.hpp"
#include "pki/key.hpp"
#include "pki/pem.hpp"

#include <openssl/x509.h>

#include <memory>
#include <string>
#include <vector>

namespace keelson::pki {

/// The attributes of a name that a certificate may carry. A request's others are dropped.
struct Subject {
  std::vector<std::string> countries;
  std::vector<std::string> provinces;
  std::vector<std::string> localities;
  std::vector<std::string> streets;
  std::vector<std::string> postal_codes;
  std::vector<std::string> organizations;
  std::vector<std::string> units;
  std::string common_name;  ///< The last, if there are several: the one Kubernetes reads.
  std::string serial_number;
  bool operator==(const Subject&) const = default;
};

/// Subject alternative names. Other kinds are dropped.
struct AltNames {
  std::vector<std::string> dns;
  std::vector<std::string> emails;
  std::vector<IpAddress> addresses;
  std::vector<std::string> uris;

  [[nodiscard]] bool empty() const { return *this == AltNames{}; }
  bool operator==(const AltNames&) const = default;
};

/// What a PKCS#10 request asks for.
struct Request {
  Subject subject;
  AltNames names;
  PemText pem;  ///< The request's own block, and any that came with it.
  std::shared_ptr<X509_REQ> encoded;
};

/// Reads the request in the first block of PEM text. This is cheap, since it neither decodes the
/// key nor checks the signature.
///
/// Errors: `malformed`, also for a request that another parser could read differently: one that
/// is not strict DER throughout, repeats an extension, or has a NUL in a name. Every approver and
/// the signer read requests through this alone.
[[nodiscard]] Result<Request> parse_request(std::string_view text);

/// Errors: those of `decode_public_key`.
[[nodiscard]] Result<KeyHandle> public_key_of(const Request& request);

/// Checks that the requester holds the key. Errors: `malformed`.
[[nodiscard]] Result<void> verify_signature(const Request& request);

}  // namespace keelson::pki
