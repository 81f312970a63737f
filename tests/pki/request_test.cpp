#include <keelson/limits.hpp>

#include <openssl/err.h>

#include <random>
#include "identity_support/requests.hpp"

namespace keelson::test {
namespace {

IpAddress address(std::string_view text) { return IpAddress::parse(text).value(); }

TEST_CASE("a request gives every organization, the last common name and four kinds of name",
          "[request]") {
  const auto request = must(pki::parse_request(
      "a note\n" +
      request_pem({{"O", "a"}, {"CN", "first"}, {"O", "b"}, {"CN", "last"}},
                  alt_names("DNS:n1,IP:::ffff:10.0.0.1,email:a@b,URI:s://x,RID:1.2.3"))));
  CHECK(request.subject == pki::Subject{.organizations = {"a", "b"}, .common_name = "last"});
  CHECK(request.names == pki::AltNames{.dns = {"n1"},
                                       .emails = {"a@b"},
                                       .addresses = {address("10.0.0.1")},
                                       .uris = {"s://x"}});
}

TEST_CASE("a request past the limit on size is refused", "[request]") {
  std::string text = request_pem(node_subject("n1"));
  text.resize(limits::certificate_request_bytes, '\n');
  CHECK(pki::parse_request(text).has_value());
  CHECK(error_of(pki::parse_request(text + '\n')).text() ==
        "the request is larger than the limit of 64 KiB");
}

TEST_CASE("a request that parsers could read differently is refused", "[request]") {
  const std::string good = request_pem(node_subject("n1"));
  const std::string der = pki::read_pem(good).blocks.at(0).bytes;
  std::string with_header = good;
  with_header.insert(good.find('\n') + 1, "Note: x\n\n");
  const Pairs rows{{"nothing", ""},
                   {"another type first", pki::write_pem("CERTIFICATE", der) + good},
                   {"a damaged block first", with_header + good},
                   {"an opening in mid-line", "x" + good + good},
                   {"bytes after the structure", pki::write_pem("CERTIFICATE REQUEST", der + 'x')},
                   {"a NUL in the name", request_pem({{"CN", std::string{"n1\0x", 4}}})},
                   {"two lists of names",
                    request_pem({}, {{"subjectAltName", "DNS:a"}, {"subjectAltName", "DNS:b"}})},
                   {"an address of five bytes",
                    request_pem({}, {{"subjectAltName", "DER:300787050102030405"}})}};
  for (const auto& [name, text] : rows) {
    INFO(name);
    CHECK(pki::parse_request(text).is(Errc::malformed));
    CHECK(ERR_peek_error() == 0);
  }
}

TEST_CASE("the quick path never accepts a damaged request that OpenSSL's plain one refuses",
          "[request]") {
  std::mt19937 random{7};
  for (const auto& key :
       {new_key("P-224"), new_key(), new_key("P-521"), new_key("ED25519"), rsa_key()}) {
    const std::string pem = request_pem(node_subject("n1"), alt_names("DNS:n1"), key);
    const auto whole = must(pki::parse_request(pem));
    CHECK(pki::verify_signature(whole).has_value());
    CHECK(EVP_PKEY_eq(must(pki::public_key_of(whole)).get(), key.get()) == 1);

    int disagreements = 0;
    for (int round = 0; round < 150; ++round) {
      std::string der = whole.pem.blocks.at(0).bytes;
      char& byte = der[random() % der.size()];
      byte = static_cast<char>(byte ^ (1 << (random() % 8)));
      const auto quick = pki::parse_request(pki::write_pem("CERTIFICATE REQUEST", der));
      if (!quick || !pki::verify_signature(*quick)) continue;
      const unsigned char* next = pki::octets(der);
      const pki::Owned<X509_REQ> plain{d2i_X509_REQ(nullptr, &next, static_cast<long>(der.size()))};
      if (!plain || X509_REQ_verify(plain.get(), key.get()) != 1) ++disagreements;
    }
    CHECK(disagreements == 0);
  }
}

TEST_CASE("PEM text reads alike with any line ending, and tells of text after its last block",
          "[pem]") {
  const auto pem = pki::read_pem("-----BEGIN A-----\r\n YQ== \r\n-----END A-----\r\nbetween\n" +
                                 pki::write_pem("A", std::string(100, 'b')) + " \n");
  REQUIRE(pem.blocks.size() == 2);
  CHECK(pem.blocks[0].bytes == "a");
  CHECK(*pem.last("A") == std::string(100, 'b'));
  CHECK(pem.ends_cleanly);
  CHECK_FALSE(pki::read_pem(pki::write_pem("A", "a") + "more").ends_cleanly);
  CHECK(pki::read_pem("-----BEGIN A-----\nYQ\n-----END A-----\n").blocks.empty());
}

}  // namespace
}  // namespace keelson::test
