#pragma once
#include <keelson/time.hpp>

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace keelson::wire {

/// A certificate and its private key.
struct PemPair {
  std::string certificate;
  std::string key;
  bool operator==(const PemPair&) const = default;
};

struct CertificateTerms {
  std::string common_name;
  std::vector<std::string> organizations;
  std::vector<std::string> hosts;  ///< DNS names and IP addresses.
  WallTime not_before;
  WallTime not_after;
  bool authority = false;  ///< Otherwise it is for servers and clients.
};

/// With a new P-256 key. Self-signed if there is no `signer`. Throws if OpenSSL cannot make it.
[[nodiscard]] PemPair make_key_pair(const CertificateTerms& terms, const PemPair* signer = nullptr);

/// When it expires. Nothing if it is damaged, or is not for each of `hosts`.
[[nodiscard]] std::optional<WallTime> serves_until(const PemPair& pair,
                                                   const std::set<std::string>& hosts = {});

}  // namespace keelson::wire
