#pragma once
#include <keelson/time.hpp>
#include "pki/request.hpp"

#include <memory>
#include <string>

namespace keelson::pki {

/// All that the signer decides about a certificate. The request gives only its key and names.
struct Terms {
  WallTime not_before;
  WallTime not_after;  ///< Cut short to the authority's own end.
  bool digital_signature = false;
  bool key_encipherment = false;
  bool client_auth = false;
  bool server_auth = false;
};

/// PEM text, and what to call it in an error.
struct NamedPem {
  std::string name;
  std::string text;
};

/// A certificate authority with its key. It is a cheap shared handle that any thread may use.
class Authority {
 public:
  /// Takes, of the certificates in the text, the one that belongs to the key.
  /// Errors: `bad_input`, naming the text at fault.
  [[nodiscard]] static Result<Authority> load(const NamedPem& certificates, const NamedPem& key,
                                              WallTime now);

  /// One PEM certificate that can never act as an authority. No requested extension is copied.
  /// Errors: `malformed` for a bad self-signature; `failed` once the authority has expired.
  [[nodiscard]] Result<std::string> issue(const Request& request, const Terms& terms,
                                          WallTime now) const;

  [[nodiscard]] WallTime not_after() const { return not_after_; }

 private:
  Authority() = default;
  std::shared_ptr<X509> certificate_;
  KeyHandle key_;
  std::shared_ptr<EVP_MD> digest_;  // Null for Ed25519, which hashes for itself.
  WallTime not_after_;
};

/// Whether `text` is one or more PEM certificates and no other block.
[[nodiscard]] bool is_certificate_chain(std::string_view text);

}  // namespace keelson::pki
