#include <keelson/testkit/certificates.hpp>

#include "net/server/key_pair.hpp"

namespace keelson::testkit {
namespace {

enum class Role : std::uint8_t { authority, leaf };

KeyPair issue_pair(const CertificateSpec& spec, Role role, const KeyPair* signer) {
  using std::chrono::microseconds;
  const WallTime now = std::chrono::floor<microseconds>(std::chrono::system_clock::now());
  const WallTime end = now + std::chrono::floor<microseconds>(spec.lifetime);
  const wire::PemPair issuer =
      signer != nullptr ? wire::PemPair{signer->certificate, signer->key} : wire::PemPair{};
  auto [certificate, key] =
      wire::make_key_pair({.common_name = spec.common_name,
                           .organizations = spec.organizations,
                           .hosts = spec.hosts,
                           .not_before = std::min(now, end) - std::chrono::hours{1},
                           .not_after = end,
                           .authority = role == Role::authority},
                          signer != nullptr ? &issuer : nullptr);
  return {std::move(certificate), std::move(key)};
}

CertificateSpec authority_spec(const std::string& name) {
  return {.common_name = name, .lifetime = std::chrono::hours{24 * 3650}};
}

}  // namespace

CertificateAuthority::CertificateAuthority(const std::string& name)
    : own_(issue_pair(authority_spec(name), Role::authority, nullptr)) {}

CertificateAuthority::CertificateAuthority(KeyPair own, std::string chain)
    : own_(std::move(own)), chain_(std::move(chain)) {}

KeyPair CertificateAuthority::issue(const CertificateSpec& spec) const {
  KeyPair issued = issue_pair(spec, Role::leaf, &own_);
  issued.certificate += chain_;
  return issued;
}

KeyPair CertificateAuthority::server(std::vector<std::string> hosts) const {
  return issue({.common_name = "server", .hosts = std::move(hosts)});
}

KeyPair CertificateAuthority::client(std::string user, std::vector<std::string> groups) const {
  return issue({.common_name = std::move(user), .organizations = std::move(groups)});
}

CertificateAuthority CertificateAuthority::intermediate(const std::string& name) const {
  KeyPair issued = issue_pair(authority_spec(name), Role::authority, &own_);
  std::string chain = issued.certificate + chain_;
  return {std::move(issued), std::move(chain)};
}

}  // namespace keelson::testkit
