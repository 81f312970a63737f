#include "pki/authority.hpp"
#include "identity_support/requests.hpp"

namespace keelson::test {
namespace {

using namespace std::chrono_literals;

WallTime present() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

Result<pki::Authority> load(const std::string& certificate, const std::string& key) {
  return pki::Authority::load({"ca.crt", certificate}, {"ca.key", key}, present());
}

struct Issuing {
  Result<std::string> issue(const std::string& pem) const {
    return must(load(root, private_pem(key)))
        .issue(must(pki::parse_request(pem)), terms, present());
  }

  pki::KeyHandle key = new_key();
  std::string root = self_signed(key);
  pki::Terms terms{.not_before = present() - 5min,
                   .not_after = present() + 1h,
                   .digital_signature = true,
                   .client_auth = true};
};

TEST_CASE("every type of authority certifies every type of key", "[authority]") {
  const std::vector keys{rsa_key(), new_key(), new_key("P-384"), new_key("ED25519")};
  for (const auto& signer : keys) {
    const Issuing issuing{.key = signer};
    for (const auto& key : keys) {
      const Certificate issued{must(issuing.issue(request_pem(node_subject("n1"), {}, key)))};
      CHECK(issued.verifies(Certificate{issuing.root}));
      CHECK(EVP_PKEY_eq(X509_get0_pubkey(issued.get()), key.get()) == 1);
    }
  }
}

TEST_CASE_METHOD(Issuing, "CA:TRUE, private extensions and earlier common names are never copied",
                 "[authority]") {
  const std::string long_name(100, 'n');
  const Certificate issued{must(issue(request_pem(
      {{"CN", "admin"}, {"DC", "x"}, {"O", "a"}, {"O", "b"}, {"C", "NL"}, {"CN", long_name}},
      {{"basicConstraints", "critical,CA:TRUE"},
       {"keyUsage", "keyCertSign"},
       {"extendedKeyUsage", "serverAuth"},
       {"1.2.3.4", "ASN1:UTF8:mine"},
       {"subjectAltName", "URI:s://x,RID:1.2.5,IP:10.0.0.1,email:a@b,DNS:n1"}})))};
  CHECK(issued.subject() == "/C=NL/O=a+O=b/CN=" + long_name);
  CHECK(X509_check_ca(issued.get()) == 0);
  CHECK(X509_get_key_usage(issued.get()) == KU_DIGITAL_SIGNATURE);
  CHECK(X509_get_extended_key_usage(issued.get()) == XKU_SSL_CLIENT);
  CHECK(X509_get_ext_count(issued.get()) == 5);
  CHECK(pki::view_of(X509_get0_authority_key_id(issued.get())) == "\x01\x02\x03");
  CHECK(contains(issued.text(), "Basic Constraints: critical"));
  CHECK(contains(issued.text(), "DNS:n1, email:a@b, IP Address:10.0.0.1, URI:s://x\n"));
}

TEST_CASE_METHOD(Issuing, "names are critical when there is no subject", "[authority]") {
  const Certificate issued{must(issue(request_pem({}, alt_names("DNS:n1"))))};
  CHECK(contains(issued.text(), "Subject Alternative Name: critical"));
}

TEST_CASE_METHOD(Issuing, "no certificate outlives its authority", "[authority]") {
  root = self_signed(key, 1);
  terms.not_after = present() + 240h;
  const std::string pem = request_pem(node_subject("n1"));
  CHECK(ASN1_TIME_compare(X509_get0_notAfter(Certificate{must(issue(pem))}.get()),
                          X509_get0_notAfter(Certificate{root}.get())) == 0);
  const auto late = must(load(root, private_pem(key)))
                        .issue(must(pki::parse_request(pem)), terms, present() + 48h);
  CHECK(contains(error_of(late).text(), "the CA expired"));
}

TEST_CASE_METHOD(Issuing, "a request that its own key did not sign is refused", "[authority]") {
  std::string der = pki::read_pem(request_pem(node_subject("n1"))).blocks.at(0).bytes;
  der.replace(der.find("node:n1"), 7, "node:n2");
  CHECK(error_of(issue(pki::write_pem("CERTIFICATE REQUEST", der))).message ==
        "the request is not signed by its own key");
}

TEST_CASE_METHOD(Issuing, "a bad authority is an error that names the file and the cause",
                 "[authority]") {
  const std::string own = private_pem(key);
  const std::string locked = written_by([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), EVP_aes_128_cbc(), pki::octets("secret"), 6,
                                    nullptr, nullptr);
  });
  const auto problem = [](const std::string& certificate, const std::string& text) {
    const Error error = error_of(load(certificate, text));
    return error.code == Errc::bad_input ? error.text() : "";
  };
  CHECK(problem("", own) == "ca.crt: holds no certificate in PEM form");
  CHECK(problem(root, root) == "ca.key: holds no private key in PEM form");
  CHECK(problem(root, locked).starts_with("ca.key: the key is encrypted"));
  CHECK(problem(root, private_pem(new_key())).ends_with("does not belong to the key in ca.key"));
  CHECK(problem(self_signed(key, 1, "CA:FALSE"), own).starts_with("ca.crt: not a CA"));
  CHECK(problem(self_signed(key, -1), own).starts_with("ca.crt: the certificate expired at"));
  CHECK(load(self_signed(new_key()) + own + root, root + own).has_value());
}

}  // namespace
}  // namespace keelson::test
