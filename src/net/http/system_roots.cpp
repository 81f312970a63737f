#include "net/http/system_roots.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace keelson::wire {
namespace {

/// OpenSSL knows only the place of the system that it was built on, and a static program travels.
constexpr std::array bundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, NixOS
    "/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // Alpine
};

}  // namespace

void trust_system_roots(SSL_CTX* context) {
  SSL_CTX_set_default_verify_paths(context);
  if (::secure_getenv(X509_get_default_cert_dir_env()) == nullptr)
    SSL_CTX_load_verify_dir(context, "/etc/ssl/certs");
  if (::secure_getenv(X509_get_default_cert_file_env()) == nullptr &&
      ::access(X509_get_default_cert_file(), R_OK) != 0) {
    for (const char* bundle : bundles) {
      if (SSL_CTX_load_verify_file(context, bundle) == 1) break;
    }
  }
  ERR_clear_error();
}

}  // namespace keelson::wire
