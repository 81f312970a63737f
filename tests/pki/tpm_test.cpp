#include "pki/tpm.hpp"
#include "identity_support/requests.hpp"

namespace keelson::test {
namespace {

std::string name_of_scalar_one() {
  return from_hex("000b19366a7e682a0589dc1096b44aab74b7942f84b386b94eab81013d9970daf605");
}

/// What a TPM said of the key with private scalar 1.
std::string recorded_attestation() {
  const std::string name = from_hex("0022") + name_of_scalar_one();
  return from_hex(
             "ff54434780170022000bae5d8a3cb0c7bec927d97bb4a4214eaa381ffa7cc35b5dc6f4cbeaa4b75e7fef"
             "0000000000000000040a0000000100000000012019102300163636") +
         name + name;
}

TEST_CASE("a key's name is the one that a TPM gives it, with no padding of a short coordinate",
          "[tpm]") {
  CHECK(must(pki::tpm_public_area(key_with_scalar("0001"))).size() == 88);
  CHECK(must(pki::tpm_name(key_with_scalar("0001"))) == name_of_scalar_one());
  CHECK(must(pki::tpm_public_area(key_with_scalar("017b"))).size() == 87);
  CHECK(must(pki::tpm_name(key_with_scalar("017b"))) ==
        from_hex("000b10892f2edb61b8db4d465d416d19fd3be5362439f5ccf8761e0693155100d1b3"));
  CHECK(pki::tpm_name(rsa_key()).is(Errc::malformed));
  CHECK(pki::tpm_name(new_key("ED25519")).is(Errc::malformed));
}

TEST_CASE("an attestation gives its name only when it is whole and certifies a key", "[tpm]") {
  const std::string whole = recorded_attestation();
  REQUIRE(whole.size() == 141);
  CHECK(must(pki::certified_name(whole)) == name_of_scalar_one());
  CHECK(must(pki::certified_name(whole + "more")) == name_of_scalar_one());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK(pki::certified_name(whole.substr(0, size)).is(Errc::malformed));
  }
  for (const char* start : {"fe5443478017", "ff5443478018", "ff544347801a", "ff5443478017ffff"}) {
    const std::string changed = from_hex(start);
    CHECK(pki::certified_name(changed + whole.substr(changed.size())).is(Errc::malformed));
  }
}

}  // namespace
}  // namespace keelson::test
