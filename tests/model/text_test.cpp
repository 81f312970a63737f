#include <keelson/json.hpp>
#include <keelson/text.hpp>
#include <keelson/time.hpp>
#include "support/check.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <random>

namespace keelson::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("printable text cannot steer a terminal", "[text]") {
  CHECK(printable("naïve 日本") == "naïve 日本");
  CHECK(printable("a\x1b[2Jb\r\n") == R"(a\x1b[2Jb\x0d\n)");
  CHECK(printable("\xc2\x9b") == R"(\u009b)");
  CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == R"(\u202e)");
  CHECK(printable("\xff\xe2\x82") == R"(\xff\xe2\x82)");
}

TEST_CASE("lower-casing changes only A to Z", "[text]") {
  CHECK(lower_case("@AZ[az-0.É") == "@az[az-0.É");
}

TEST_CASE("text is cut between characters", "[text]") {
  CHECK(truncate_utf8("aé", 2) == "a");
  CHECK(truncate_utf8("aé", 3) == "aé");
  CHECK(truncate_utf8("日", 2).empty());
}

TEST_CASE("base64 round-trips and refuses what is not base64", "[text]") {
  CHECK(encode_base64("foob") == "Zm9vYg==");
  CHECK(must(decode_base64("Zm9v\r\nYg==\n")) == "foob");
  CHECK(must(decode_base64(" Zm 9vY\tg")) == "foob");
  CHECK(must(decode_base64("+/8")) == "\xfb\xff");
  CHECK_FALSE(decode_base64("Zm9v----").has_value());
  CHECK(error_of(decode_base64("Zm9v!")).text() == "not base64 at character 5");
  CHECK_FALSE(decode_base64("Zg==Zg==").has_value());
  CHECK_FALSE(decode_base64("Zm9vY").has_value());
  std::mt19937 random{1};
  for (std::string bytes; bytes.size() < 70; bytes += static_cast<char>(random())) {
    CHECK(must(decode_base64(encode_base64(bytes))) == bytes);
  }
}

TEST_CASE("text reads the same however it was saved", "[text]") {
  using namespace std::string_literals;
  CHECK(must(decode_text("\xEF\xBB\xBFk")) == "k");
  CHECK(must(decode_text("\xFF\xFEk\0\x3D\xD8\x00\xDE"s)) == "k😀");
  CHECK(must(decode_text("\xFE\xFF\0k"s)) == "k");
  CHECK(decode_text("\xFF\xFEk"s).is(Errc::bad_input));
  CHECK(decode_text("\xFF\xFE\x3D\xD8k\0"s).is(Errc::bad_input));
  CHECK(error_of(read_text_file("/no/such")).text() == "/no/such: No such file or directory");
  CHECK(error_of(read_text_file("/")).text() == "/: Is a directory");
}

TEST_CASE("times are read with any offset and written in UTC", "[time]") {
  CHECK(format_time(must(parse_time("2024-02-29T23:30:00-01:00"))) == "2024-03-01T00:30:00Z");
  CHECK(format_micro_time(must(parse_time("9999-12-31T23:59:59.123456789Z"))) ==
        "9999-12-31T23:59:59.123456Z");
  CHECK(format_micro_time(must(parse_time("0001-01-01T00:00:00.5Z"))) ==
        "0001-01-01T00:00:00.500000Z");
  for (const char* wrong :
       {"", "2023-02-29T00:00:00Z", "2024-01-01T24:00:00Z", "2024-01-01T00:00:00", "2024-01-01",
        "2024-01-01T00:00:00+24:00", "2024-01-01T00:00:00+00:60", "0000-01-01T00:00:00+01:00",
        "9999-12-31T23:30:00-01:00"}) {
    CHECK(parse_time(wrong).is(Errc::malformed));
  }
}

TEST_CASE("durations are spelled as in Go", "[time]") {
  CHECK(must(parse_duration("1h30m")) == 90min);
  CHECK(must(parse_duration("1.5s")) == 1500ms);
  CHECK(must(parse_duration("0")) == 0s);
  for (const char* wrong : {"", "5", "-1s", "1d", "s", "1 s", "9999999h"})
    CHECK(parse_duration(wrong).is(Errc::bad_input));
  for (const char* text : {"250ms", "1.5s", "2m", "1h0.001s", "0s"})
    CHECK(format_duration(must(parse_duration(text))) == text);
}

TEST_CASE("every double is read back exactly", "[json]") {
  CHECK(json("0.9868011474609375").get_double() == 0.9868011474609375);
  std::mt19937_64 random{2};
  for (int round = 0; round < 2000; ++round) {
    const auto number = std::bit_cast<double>(random());
    if (std::isfinite(number))
      REQUIRE(json(fmt::format("[{:e},{:.16e}]", 1.0, number)).at(1).get_double() == number);
  }
}

TEST_CASE("numbers compare by value, and large integers stay exact", "[json]") {
  CHECK(same_value(json(R"({"a":[1.0]})"), json(R"({"a":[1]})")));
  CHECK_FALSE(same_value(json("9007199254740993"), json("9007199254740992.0")));
  CHECK(to_text(json("9007199254740993")) == "9007199254740993");
}

TEST_CASE("a JSON error names its place", "[json]") {
  CHECK(contains(error_of(parse_json("{\n  \"a\": x}")).text(), "line 2, column 8"));
  CHECK(contains(error_of(parse_json("{} {}")).text(), "text after the document"));
}

}  // namespace
}  // namespace keelson::test
