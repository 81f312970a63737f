#pragma once
#include <keelson/time.hpp>

#include <string>
#include <vector>

namespace keelson::testkit {

/// A certificate and its private key, as PEM.
struct KeyPair {
  std::string certificate;  ///< Followed by any intermediate authorities.
  std::string key;
};

struct CertificateSpec {
  std::string common_name;
  std::vector<std::string> organizations;
  std::vector<std::string> hosts;  ///< DNS names and IP addresses.
  /// Counted from now; a negative one gives a certificate that has already expired.
  Duration lifetime = std::chrono::hours{24 * 30};
};

/// A throwaway certificate authority with P-256 keys.
class CertificateAuthority {
 public:
  explicit CertificateAuthority(const std::string& name = "test-ca");

  [[nodiscard]] const std::string& certificate() const { return own_.certificate; }
  [[nodiscard]] const std::string& key() const { return own_.key; }

  /// A certificate good for both servers and clients.
  [[nodiscard]] KeyPair issue(const CertificateSpec& spec) const;
  [[nodiscard]] KeyPair server(std::vector<std::string> hosts = {"localhost", "127.0.0.1",
                                                                 "::1"}) const;
  /// What Kubernetes reads as this user in these groups.
  [[nodiscard]] KeyPair client(std::string user, std::vector<std::string> groups = {}) const;
  /// An authority signed by this one. What it issues comes with the chain up to the root.
  [[nodiscard]] CertificateAuthority intermediate(const std::string& name) const;

 private:
  CertificateAuthority(KeyPair own, std::string chain);

  KeyPair own_;
  std::string chain_;
};

}  // namespace keelson::testkit
