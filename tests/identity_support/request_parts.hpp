#pragma once
#include "identity_support/requests.hpp"

/// \file
/// Requests put together byte by byte, in spellings that OpenSSL reads but would never write.

namespace keelson::test {

inline std::string tlv(unsigned char tag, const std::string& content) {
  const auto size = content.size();
  std::string head{static_cast<char>(tag)};
  if (size > 0xFF) head += {'\x82', static_cast<char>(size >> 8)};
  if (size > 0x7F && size <= 0xFF) head += '\x81';
  return head + static_cast<char>(size) + content;
}

inline std::string sequence(const std::string& members) { return tlv(0x30, members); }
inline std::string oid(const std::string& hex) { return tlv(0x06, from_hex(hex)); }
inline std::string utf8(const std::string& text) { return tlv(0x0C, text); }
inline std::string common_name(const std::string& value) { return sequence(oid("550403") + value); }
inline std::string name_part(const std::string& attributes) { return tlv(0x31, attributes); }

inline std::string extension(const std::string& type, const std::string& value) {
  return sequence(oid(type) + tlv(0x04, value));
}
inline std::string names_extension(const std::string& value) { return extension("551d11", value); }
inline std::string attribute(const std::string& type, const std::string& value) {
  return sequence(oid(type) + tlv(0x31, value));
}
inline std::string extension_request(const std::string& extensions) {
  return attribute("2a864886f70d01090e", sequence(extensions));
}

/// A kubelet's client request for node `a`, with these additions. It is properly signed.
struct RequestParts {
  std::string more_subject;
  std::string attributes;
  std::string key_info = pki::der_of(rsa_key().get(), i2d_PUBKEY);
  std::string version = from_hex("020100");

  std::string der() const {
    const std::string subject = name_part(sequence(oid("55040a") + utf8("system:nodes"))) +
                                name_part(common_name(utf8("system:node:a"))) + more_subject;
    const std::string info =
        sequence(version + sequence(subject) + key_info + tlv(0xA0, attributes));
    return sequence(info + sequence(oid("2a864886f70d01010b") + tlv(0x05, "")) +
                    tlv(0x03, '\0' + must(pki::sign_rsa_sha256(rsa_key(), info))));
  }
  std::string pem() const { return pki::write_pem("CERTIFICATE REQUEST", der()); }
};

/// Go reads node `a` in it, and OpenSSL node `b`.
inline std::string two_faced_request() {
  return RequestParts{name_part(common_name(tlv(0x2C, utf8("system:node:b"))))}.pem();
}

}  // namespace keelson::test
