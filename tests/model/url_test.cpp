#include <keelson/url.hpp>
#include "support/check.hpp"

namespace keelson::test {
namespace {

TEST_CASE("a URL's host is read whole, whatever it starts with", "[url]") {
  for (const std::string host :
       {"example.com", "10.0.0.1", "10.0.0.1.example.com", "10.0.0.1-a", "[::1]"}) {
    CAPTURE(host);
    const Url url = must(Url::parse("HTTPS://me:p%40ss@" + host + ":6443/a%20b/@1?c=@2#d"));
    CHECK(url.scheme == "https");
    CHECK((url.user == "me" && url.password == "p@ss"));
    CHECK(url.authority() == host + ":6443");
    CHECK((url.path == "/a%20b/@1" && url.query == "c=@2"));
    CHECK(must(Url::parse("http://" + host + "/@1")).authority() == host);
  }
}

TEST_CASE("a URL that names no server is refused without being quoted", "[url]") {
  for (const char* text : {"", "hush", "https://", "https://hush:0", "https://hush:65536",
                           "https://hush::1", "https://hush%0a", "https://a%2Fhush",
                           "https://a%40hush", "https://hush%3A1", "https://hush%2541"}) {
    CAPTURE(text);
    CHECK_FALSE(contains(error_of(Url::parse(text)).text(), "hush"));
  }
}

}  // namespace
}  // namespace keelson::test
