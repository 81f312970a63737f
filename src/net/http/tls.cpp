#include "net/http/tls.hpp"
#include <keelson/text.hpp>
#include "net/http/system_roots.hpp"
#include "net/http/tls_sessions.hpp"
#include "net/http/tls_verify.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <sstream>
#include <vector>

namespace keelson::wire {
namespace {

using OwnedBio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using OwnedCertificate = std::unique_ptr<X509, decltype(&X509_free)>;
using OwnedKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

/// Room for four full records, so that a busy stream needs few system calls.
constexpr std::size_t read_ahead_bytes = std::size_t{66} << 10U;

Result<Pem> read_pem(const Material& material, std::string_view role) {
  if (material.file.empty()) {
    auto text = decode_text(material.data);
    if (!text) return Error{Errc::bad_input, text.error().message}.during(role);
    return Pem{std::move(*text), std::string{role}};
  }
  auto text = read_text_file(material.file);
  if (!text && !material.data.empty()) return Pem{material.data, std::string{role}};
  if (!text) return text.error().during(role);
  Pem pem{std::move(*text), std::string{role} + " " + material.file.string()};
  // An empty CA must not come to mean the system's roots.
  if (pem.text.empty()) return Error{Errc::bad_input, "the file is empty"}.during(pem.source);
  return pem;
}

Error bad_pem(const Pem& pem, std::string why) {
  ERR_clear_error();
  return Error{Errc::bad_input, std::move(why)}.during(pem.source);
}

/// The text cut before each BEGIN line, and without the blank lines that OpenSSL trips on.
std::vector<std::string> pem_blocks(const Pem& pem) {
  std::vector<std::string> blocks(1);
  std::istringstream lines{pem.text};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("-----BEGIN ")) blocks.emplace_back();
    if (!trim(line).empty()) blocks.back().append(line).append("\n");
  }
  return blocks;
}

OwnedBio open_pem(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

/// Without this, OpenSSL would ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user*/) { return -1; }

/// A client passes over a damaged certificate among good ones, as kubectl does.
enum class Damaged : std::uint8_t { skip, refuse };

Result<std::vector<OwnedCertificate>> parse_chain(const Pem& pem, Damaged damaged) {
  std::vector<OwnedCertificate> chain;
  std::string why = "holds no PEM certificate";
  for (const std::string& block : pem_blocks(pem)) {
    ERR_clear_error();
    const OwnedBio input = open_pem(block);
    while (X509* next = PEM_read_bio_X509(input.get(), nullptr, no_passphrase, nullptr)) {
      chain.emplace_back(next, X509_free);
      // Decodes its extensions now, before threads share it. OpenSSL would do so at first use,
      // under atomics of its own that a thread sanitizer cannot see.
      X509_check_purpose(next, -1, 0);
    }
    if (ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) continue;
    why = "certificate " + std::to_string(chain.size() + 1) + " is damaged";
    if (damaged == Damaged::refuse) return bad_pem(pem, why);
  }
  if (chain.empty()) return bad_pem(pem, why);
  ERR_clear_error();
  return chain;
}

OwnedKey parse_key(const Pem& pem) {
  OwnedKey key{nullptr, EVP_PKEY_free};
  for (const std::string& block : pem_blocks(pem)) {
    if (key || block.find("PRIVATE KEY-----") == std::string::npos) continue;
    key.reset(PEM_read_bio_PrivateKey(open_pem(block).get(), nullptr, no_passphrase, nullptr));
  }
  return key;
}

Result<void> trust(SSL_CTX* context, const Pem& authority, Damaged damaged) {
  const auto roots = parse_chain(authority, damaged);
  if (!roots) return roots.error();
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  for (const auto& root : *roots) {
    if (X509_STORE_add_cert(store, root.get()) != 1) return bad_pem(authority, take_tls_error());
  }
  // As in Go, whatever is listed is an anchor, even if it is an intermediate.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  return {};
}

Result<void> present(SSL_CTX* context, const Pem& certificate, const Pem& key, Damaged damaged) {
  if (certificate.text.empty() && key.text.empty()) return {};
  if (key.text.empty()) return bad_pem(certificate, "has no key to go with it");
  if (certificate.text.empty()) return bad_pem(key, "has no certificate to go with it");
  const auto chain = parse_chain(certificate, damaged);
  if (!chain) return chain.error();
  const OwnedKey secret = parse_key(key);
  if (!secret) return bad_pem(key, "holds no unencrypted PEM private key");
  if (X509_check_private_key(chain->front().get(), secret.get()) != 1) {
    return bad_pem(key, "does not match the " + certificate.source);
  }
  bool used = SSL_CTX_use_certificate(context, chain->front().get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, secret.get()) == 1;
  for (std::size_t i = 1; used && i < chain->size(); ++i) {
    used = SSL_CTX_add1_chain_cert(context, (*chain)[i].get()) == 1;
  }
  if (!used) return bad_pem(certificate, take_tls_error());
  return {};
}

enum class TlsSide : std::uint8_t { client, server };

Result<TlsContext> make_context(TlsSide side, const TlsMaterial& material, int verification) {
  const bool client = side == TlsSide::client;
  const Damaged damaged = client ? Damaged::skip : Damaged::refuse;
  TlsContext context{SSL_CTX_new(client ? TLS_client_method() : TLS_server_method()), SSL_CTX_free};
  if (!context) return Error{Errc::failed, take_tls_error()}.during("starting TLS");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context.get(), 1);
  SSL_CTX_set_default_read_buffer_len(context.get(), read_ahead_bytes);
  SSL_CTX_set_verify(context.get(), verification, nullptr);
  if (client) {
    verify_as_kubectl_does(context.get());
    remember_sessions(context.get());
  } else {
    try_every_anchor(context.get());
  }
  if (!material.authority.text.empty()) {
    if (auto trusted = trust(context.get(), material.authority, damaged); !trusted) {
      return trusted.error();
    }
  }
  if (auto shown = present(context.get(), material.certificate, material.key, damaged); !shown) {
    return shown.error();
  }
  return context;
}

}  // namespace

Result<TlsMaterial> read_tls_material(const Material& authority, const Material& certificate,
                                      const Material& key) {
  auto roots = read_pem(authority, "certificate authority");
  if (!roots) return roots.error();
  auto chain = read_pem(certificate, "certificate");
  if (!chain) return chain.error();
  auto secret = read_pem(key, "key");
  if (!secret) return secret.error();
  return TlsMaterial{std::move(*roots), std::move(*chain), std::move(*secret)};
}

Result<TlsContext> make_client_context(const TlsMaterial& material, bool verify) {
  auto context =
      make_context(TlsSide::client, material, verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE);
  if (context && verify && material.authority.text.empty()) trust_system_roots(context->get());
  return context;
}

Result<TlsContext> make_server_context(const TlsMaterial& material) {
  if (material.certificate.text.empty()) {
    return Error{Errc::bad_input, "a TLS server needs a certificate and its key"};
  }
  return make_context(TlsSide::server, material,
                      material.authority.text.empty()
                          ? SSL_VERIFY_NONE
                          : SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT);
}

std::string take_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "TLS failed";
}

}  // namespace keelson::wire
