#include "net/http/address.hpp"
#include "support/check.hpp"

namespace keelson::transport_test {

using namespace test;

TEST_CASE("a server's URL is taken apart", "[transport]") {
  struct Row {
    std::string url;
    wire::HostPort address;
    std::string host_header;
    std::string prefix;
  };
  const std::vector<Row> rows{
      {"https://api.example:6443", {"api.example", 6443}, "api.example:6443", ""},
      {"api.example:6443", {"api.example", 6443}, "api.example:6443", ""},
      {" HTTPS://api.example/ ", {"api.example", 443}, "api.example", ""},
      {"http://10.0.0.1", {"10.0.0.1", 80}, "10.0.0.1", ""},
      {"10.0.0.1.example:1", {"10.0.0.1.example", 1}, "10.0.0.1.example:1", ""},
      {"https://[fd00::1]:443", {"fd00::1", 443}, "[fd00::1]:443", ""},
      {"https://h/k8s/c%2F1/?a=b#c", {"h", 443}, "h", "/k8s/c%2F1"},
  };
  for (const auto& row : rows) {
    CAPTURE(row.url);
    const auto url = must(wire::parse_server_url(row.url));
    CHECK(url.address == row.address);
    CHECK(url.host_header == row.host_header);
    CHECK(url.path_prefix == row.prefix);
  }
  for (const char* url :
       {"", "https://", "ftp://h", "https://h:99999", "https://a b", "https://fd00::1",
        "https://h%0d%0aX", "https://me:hush@h", "https://me:hush hush@h"}) {
    CAPTURE(url);
    const Error error = error_of(wire::parse_server_url(url));
    CHECK(error.code == Errc::bad_input);
    CHECK_FALSE(contains(error.text(), "hush"));
  }
}

TEST_CASE("NO_PROXY takes domains, addresses, networks and ports", "[transport]") {
  struct Row {
    std::string host;
    std::string no_proxy;
    bool bypassed;
  };
  const std::vector<Row> rows{
      {"api.example", "", false},
      {"api.example", ",, ", false},
      {"api.example", "*", true},
      {"api.example", "other, Example ", true},
      {"example", "example", true},
      {"badexample", "example", false},
      {"api.example", ".example", true},
      {"example", ".example", false},
      {"api.example", "*.example", true},
      {"api.example", "example:443", true},
      {"api.example", "example:80", false},
      {"10.1.2.3", "10.1.2.3", true},
      {"10.1.2.3", "2.3", false},
      {"10.1.2.3", "10.1.2.3:443", true},
      {"10.111.0.1", "10.96.0.0/12", true},
      {"10.112.0.1", "10.96.0.0/12", false},
      {"10.1.2.3", "10.0.0.0/33", false},
      {"10.1.2.3", "::/0", false},
      {"fd00::1", "fd00::/8", true},
      {"fe00::1", "fd00::/8", false},
      {"fd00::1", "fd00:0::1", true},
      {"fd00::1", "[fd00::1]:443", true},
      {"localhost", "", true},
      {"127.0.0.2", "", true},
      {"::1", "", true},
  };
  for (const auto& row : rows) {
    CAPTURE(row.host, row.no_proxy);
    CHECK(wire::bypasses_proxy({row.host, 443}, row.no_proxy) == row.bypassed);
  }
}

TEST_CASE("proxy-url beats the environment, which only https obeys", "[transport]") {
  const auto choose = [](const char* server, const char* url, const char* no_proxy) {
    const auto proxy = must(
        wire::choose_proxy(must(wire::parse_server_url(server)), url, {"from-env:3128", no_proxy}));
    return proxy ? proxy->address.text() : "direct";
  };
  CHECK(choose("https://api", "", "") == "from-env:3128");
  CHECK(choose("https://api", "", "api") == "direct");
  CHECK(choose("http://api", "", "") == "direct");
  CHECK(choose("https://api", "socks5://chosen", "*") == "chosen:1080");

  const auto server = must(wire::parse_server_url("https://api"));
  CHECK(error_of(wire::choose_proxy(server, "ftp://me:hush@proxy", {})).text() ==
        "proxy-url: the scheme must be http, https or socks5");
}

}  // namespace keelson::transport_test
