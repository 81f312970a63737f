#include <random>
#include "identity_support/reencoded.hpp"
#include "identity_support/request_parts.hpp"

namespace keelson::test {
namespace {

RequestParts with_name(const std::string& value) { return {name_part(common_name(value))}; }
RequestParts with_extensions(const std::string& all) { return {"", extension_request(all)}; }
RequestParts with_names(const std::string& value) {
  return with_extensions(names_extension(value));
}
std::string password(const std::string& value) { return attribute("2a864886f70d010907", value); }

RequestParts with_key(char unused_bits, const std::string& after) {
  const std::string key = pki::der_of(rsa_key().get(), i2d_PublicKey);
  return {.key_info = sequence(sequence(oid("2a864886f70d010101") + tlv(0x05, "")) +
                               tlv(0x03, unused_bits + key + after))};
}

TEST_CASE("every strict spelling of a request is read", "[der]") {
  const std::string host = sequence(tlv(0x82, "b"));
  for (const RequestParts& parts :
       {RequestParts{}, with_name(utf8("\xC3\xA9")), with_name(tlv(0x13, "b")),
        with_name(tlv(0x14, "b")), with_name(tlv(0x16, "b")), with_name(tlv(0x12, "1")),
        with_name(tlv(0x1E, from_hex("00e9"))), with_name(utf8(std::string(300, 'b'))),
        RequestParts{name_part(common_name(utf8("b")) + common_name(utf8("c")))}, with_names(host),
        with_extensions(extension("551d0f", from_hex("030205a0")) + names_extension(host)),
        RequestParts{"", password(utf8("x")) + extension_request(names_extension(host))},
        with_key('\0', "")}) {
    CHECK(pki::verify_signature(must(pki::parse_request(parts.pem()))).has_value());
    CHECK(reencoded(parts.der()) == parts.der());
  }
}

TEST_CASE("a request that is not strict DER is refused, wherever the fault lies", "[der]") {
  const std::string host = tlv(0x82, "b");
  const std::string usage = extension("551d0f", from_hex("030205a0"));
  const std::vector<std::pair<std::string, RequestParts>> rows{
      {"a name in pieces", with_name(tlv(0x2C, utf8("system:node:b")))},
      {"a padded length", with_name(from_hex("0c810162"))},
      {"a length with a leading zero", with_name(from_hex("0c820080") + std::string(128, 'b'))},
      {"an indefinite length", {from_hex("3180") + common_name(utf8("b")) + from_hex("0000")}},
      {"a long tag", with_name(from_hex("1f0c0162"))},
      {"a UniversalString", with_name(tlv(0x1C, from_hex("00000062")))},
      {"one in a dropped attribute",
       {name_part(sequence(oid("55040c") + tlv(0x1C, from_hex("00000062"))))}},
      {"a T61String beyond ASCII", with_name(tlv(0x14, "\xC3\xA9"))},
      {"a PrintableString beyond ASCII", with_name(tlv(0x13, "\xE9"))},
      {"a BMPString that ends in NUL", with_name(tlv(0x1E, from_hex("00620000")))},
      {"a set out of order", {name_part(common_name(utf8("c")) + common_name(utf8("b")))}},
      {"an empty set", {name_part("")}},
      {"a padded version", {.version = from_hex("02020000")}},
      {"an attribute in pieces", {"", password(tlv(0x2C, utf8("x")))}},
      {"a VisibleString in an attribute", {"", password(tlv(0x1A, "x"))}},
      {"attributes out of order", {"", extension_request(usage) + password(utf8("x"))}},
      {"two lists of extensions", {"", extension_request(usage) + extension_request(usage)}},
      {"Microsoft's list of extensions",
       {"", attribute("2b06010401823702010e", sequence(names_extension(sequence(host))))}},
      {"a repeated extension", with_extensions(usage + usage)},
      {"an extension in pieces",
       with_extensions(sequence(oid("551d11") + tlv(0x24, tlv(0x04, sequence(host)))))},
      {"a boolean of 1",
       with_extensions(sequence(oid("551d11") + from_hex("010101") + tlv(0x04, sequence(host))))},
      {"bytes after an extension", with_extensions(extension("551d0f", from_hex("030205a000")))},
      {"bytes after the names", with_names(sequence(host) + sequence(host))},
      {"a host in pieces", with_names(sequence(tlv(0xA2, tlv(0x16, "b"))))},
      {"an address in pieces", with_names(sequence(tlv(0xA7, tlv(0x04, "abcd"))))},
      {"a host with a long tag", with_names(sequence(from_hex("9f020162")))},
      {"a host with a padded length", with_names(sequence(from_hex("82810162")))},
      {"a host with a NUL", with_names(sequence(tlv(0x82, from_hex("620063"))))},
      {"a host beyond ASCII", with_names(sequence(tlv(0x82, "\xC3\xA9")))},
      {"bytes after the key", with_key('\0', "x")},
      {"a key that ends in mid-byte", with_key('\1', from_hex("02"))},
  };
  for (const auto& [name, parts] : rows) {
    INFO(name);
    CHECK(pki::parse_request(parts.pem()).is(Errc::malformed));
    CHECK(ERR_peek_error() == 0);
  }
  CHECK(error_of(pki::parse_request(two_faced_request())).text() ==
        "reading the request: not strict DER at byte 69: a value is in pieces");
}

/// Writes `der` again with the lengths made good, and now and then a value respelled or damaged.
std::string respelled(std::string_view der, std::mt19937& random) {
  std::string out;
  while (!der.empty()) {
    const unsigned char* next = pki::octets(der);
    long size = 0;
    int number = 0;
    int tag_class = 0;
    ASN1_get_object(&next, &size, &number, &tag_class, std::ssize(der));
    auto tag = static_cast<unsigned char>(der.front());
    std::string content{pki::view_of(next, static_cast<int>(size))};
    der.remove_prefix(next + size - pki::octets(der));
    if ((tag & 0x20) != 0 || tag == 0x04) content = respelled(content, random);
    std::string value = tlv(tag, content);
    switch (random() % 200) {
      case 0: value = tlv(tag | 0x20, tlv(0x04, content)); break;
      case 1: value = static_cast<char>(tag | 0x20) + ('\x80' + content) + '\0' + '\0'; break;
      case 2: value.insert(1, content.size() < 0x80 ? "\x81" : ""); break;
      case 3:
        value.replace(0, 1, {static_cast<char>(tag | 0x1F), static_cast<char>(number)});
        break;
      case 4: value += value; break;
      case 5: value = tlv(random() % 31, content); break;
      case 6: value = tlv(tag, content + static_cast<char>(random())); break;
      case 7: value = tlv(tag, '\0' + content); break;
      case 8: value.clear(); break;
      default: break;
    }
    out = random() % 100 == 0 ? value + out : out + value;
  }
  return out;
}

TEST_CASE("whatever is accepted re-encodes to the same bytes", "[der]") {
  const std::string names = sequence(tlv(0x82, "b") + tlv(0x86, "s://b") + tlv(0x87, "abcd"));
  const std::string original =
      RequestParts{name_part(common_name(utf8("b")) + common_name(tlv(0x13, "c"))),
                   password(utf8("x")) + extension_request(names_extension(names))}
          .der();
  std::mt19937 random{11};
  int accepted = 0;
  int lenient = 0;
  for (int round = 0; round < 4000; ++round) {
    const std::string der = respelled(original, random);
    if (der == original) continue;
    const std::string again = reencoded(der);
    if (!again.empty() && again != der) ++lenient;
    if (!pki::parse_request(pki::write_pem("CERTIFICATE REQUEST", der))) continue;
    ++accepted;
    INFO(round);
    REQUIRE(again == der);
  }
  // Both sides of the line were tried.
  CHECK(accepted > 50);
  CHECK(lenient > 200);
}

}  // namespace
}  // namespace keelson::test
