#include "model/base/ip_address.hpp"

#include "support/check.hpp"

namespace keelson::test::ip_addresses {
namespace {

using namespace std::string_view_literals;

IpAddress address(std::string_view text) { return IpAddress::parse(text).value(); }

TEST_CASE("an address has one form, however it was spelled", "[address]") {
  CHECK(address("::FFFF:10.0.0.1").text() == "10.0.0.1");
  CHECK(address("FD00:0:0:0::0001").text() == "fd00::1");
  CHECK(address("::1:a").text() == "::1:a");
  CHECK(address("10.0.0.200").bytes() == "\x0a\0\0\xc8"sv);
  for (const char* text : {"10.0.0.200", "fd00::1"}) {
    CHECK(IpAddress::from_bytes(address(text).bytes()) == address(text));
  }
  CHECK_FALSE(IpAddress::from_bytes("12345").has_value());
  for (const char* text : {"127.9.0.1", "::ffff:127.0.0.1", "::1"})
    CHECK(address(text).is_loopback());
  CHECK_FALSE(address("7f00::1").is_loopback());
  for (const auto bad : {""sv, "10.1"sv, "010.0.0.1"sv, "fe80::1%lo"sv, "10.0.0.1\0x"sv}) {
    CHECK_FALSE(IpAddress::parse(bad).has_value());
  }
}

TEST_CASE("ranges hold the addresses of their own family and prefix", "[address]") {
  const auto holds = [](std::string_view range, std::string_view text) {
    return IpRange::parse(range).value().contains(address(text));
  };
  CHECK(holds("10.0.16.9/20", "10.0.31.255"));
  CHECK_FALSE(holds("10.0.16.0/20", "10.0.32.0"));
  CHECK(holds("10.0.0.1/32", "::ffff:10.0.0.1"));
  CHECK(holds("fd00::/8", "FDFF:0::1"));
  CHECK_FALSE(holds("::/0", "10.0.0.1"));
  CHECK_FALSE(holds("0.0.0.0/0", "::1"));
  CHECK(holds("::ffff:10.0.0.0/120", "10.0.0.255"));
  CHECK_FALSE(holds("::ffff:10.0.0.0/120", "10.0.1.0"));
  for (const char* bad : {"10.0.0.0", "10.0.0.0/33", "10.0.0/8", "10.0.0.0/8x", "10.0.0.0/", "/8",
                          "10.0.0.0/4294967304", "::/129", "::/65544", "fe80::%lo/64"}) {
    CAPTURE(bad);
    CHECK_FALSE(IpRange::parse(bad).has_value());
  }
}

}  // namespace
}  // namespace keelson::test::ip_addresses
