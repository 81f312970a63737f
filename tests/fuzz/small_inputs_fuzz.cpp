// The small parsers. The first byte, a digit in the seeds, chooses which are given the rest.
#include <keelson/status.hpp>
#include <keelson/text.hpp>
#include <keelson/url.hpp>
#include "app/config/toml.hpp"
#include "app/gcp/flags.hpp"
#include "cloud/endpoint.hpp"
#include "fuzz/target.hpp"
#include "model/base/ip_address.hpp"
#include "net/client/status.hpp"
#include "net/credentials/exec_plugin.hpp"
#include "net/http/address.hpp"
#include "net/http/message.hpp"

#include <fmt/format.h>

namespace keelson::fuzz {
namespace {

using namespace std::chrono_literals;

void check_times(std::string_view input) {
  if (const auto time = parse_time(input)) {
    const auto again = parse_time(format_micro_time(*time));
    expect(again && *again == *time, "a time reads back the same");
  }
  if (const auto duration = parse_duration(input)) {
    const auto again = parse_duration(format_duration(*duration));
    expect(*duration >= 0s && again && std::chrono::abs(*again - *duration) <= 1ms,
           "a duration reads back the same, to the millisecond");
  }
}

void check_encodings(std::string_view input) {
  expect(decode_base64(encode_base64(input)).value() == input, "base64 carries any bytes");
  if (const auto bytes = decode_base64(input)) expect(bytes->size() <= input.size(), "it shrinks");
  const std::string shown = printable(input);
  expect(wire::is_header_value(shown) && printable(shown) == shown, "printable text is harmless");
  expect(input.starts_with(truncate_utf8(input, input.size() / 2)), "truncating leaves a prefix");
}

void check_addresses(std::string_view input) {
  if (const auto address = IpAddress::parse(input)) {
    expect(IpAddress::parse(address->text()) == address, "an address reads back the same");
  }
  if (const auto place = wire::parse_host_port(input)) {
    const auto again = wire::parse_host_port(place->text());
    expect(again && *again == *place, "a host and port read back the same");
  }
  if (const auto range = IpRange::parse(input)) {
    expect(range->contains(range->address_at(0).value()), "a range holds its first address");
  }
  expect(wire::bypasses_proxy({"127.0.0.1", 443}, input), "loopback never takes a proxy");
  std::ignore = wire::bypasses_proxy({"api.example.com", 443}, input);
  std::ignore = wire::bypasses_proxy({"10.1.2.3", 443}, input);
}

void check_urls(std::string_view input) {
  std::ignore = wire::choose_proxy({}, input, {});
  std::ignore = wire::parse_server_url(input);
  const auto url = Url::parse(input);
  if (!url) return expect_refusal(url.error(), Errc::bad_input);
  const auto again =
      Url::parse(fmt::format("{}://{}{}?{}", url->scheme, url->authority(), url->path, url->query));
  expect(again && again->host == url->host && again->port == url->port &&
             again->path == url->path && again->query == url->query,
         "a URL put together again names the same place");
  if (const auto endpoint = cloud::Endpoint::parse(input)) {
    const auto server = wire::parse_server_url(endpoint->origin);
    expect(server && server->address.host == url->host, "the host that was checked is called");
  }
}

void check_flags(std::string_view input) {
  const std::vector<std::string> arguments = lines_of(input);
  const auto flags = app::gcp::CommandLine::parse(arguments);
  if (!flags) return expect_refusal(flags.error(), Errc::bad_input);
  const std::string switched = flags->text("logtostderr");
  expect(switched == "true" || switched == "false" || !flags->given("logtostderr"),
         "a switch is true or false");
}

void check_setting(const app::Setting& setting) {
  if (const auto number = setting.integer(1, 100)) {
    expect(*number >= 1 && *number <= 100, "a whole number is within its bounds");
  }
  if (const auto number = setting.number(0)) expect(*number >= 0, "a number is large enough");
  if (const auto time = setting.duration(1s)) expect(*time >= 1s, "a duration is long enough");
  std::ignore = setting.boolean();
  std::ignore = setting.path();
  std::ignore = setting.list();
  std::ignore = setting.map();
}

void check_configuration(std::string_view input) {
  if (const auto setting = app::Setting::from_assignment(input)) check_setting(*setting);
  const auto document = app::parse_config(input, "config.toml");
  if (!document) {
    expect(document.error().text().starts_with("config.toml:"), "a refusal names the place");
    return expect_refusal(document.error(), Errc::bad_input);
  }
  std::ranges::for_each(document->settings, check_setting);
}

void check_status_rules(std::string_view input) {
  if (const auto wanted = WaitCondition::parse(input); !wanted) {
    expect_refusal(wanted.error(), Errc::bad_input);
  }
  const auto rules = parse_kind_rules(input);
  if (!rules) return expect_refusal(rules.error(), Errc::bad_input);
  for (const KindRule& rule : *rules) {
    expect(!rule.kind.name.empty(), "a rule has a kind");
  }
}

void check_replies(std::string_view input) {
  const auto credential =
      wire::parse_exec_credential(std::string{input}, "client.authentication.k8s.io/v1");
  expect(!credential || !credential->token.empty() || !credential->key.empty(),
         "a plugin's answer holds a credential");

  expect(!detail::error_from_status(input, 0).message.empty(), "a Status has a cause");
  expect(detail::error_from_status(input, 404).code == Errc::not_found, "HTTP's status counts");
  const HttpResponse response{
      .status = 429, .headers = {{"Retry-After", std::string{input}}}, .body = std::string{input}};
  expect(detail::retry_delay(Method::get, response).value_or(0s) >= 0s, "a delay is not negative");
  expect(cloud::response_error(response).message.size() < 600, "a cloud's words are cut short");
  expect(detail::warning_text(input).value_or("").size() <= input.size(), "a warning is no longer");
}

void check_small_inputs(std::string_view input) {
  constexpr std::array<Target, 8> checks{check_times,        check_encodings, check_addresses,
                                         check_urls,         check_flags,     check_configuration,
                                         check_status_rules, check_replies};
  if (input.empty()) return;
  checks.at(static_cast<unsigned char>(input.front()) % checks.size())(input.substr(1));
}

const Registration small_inputs_target{"small_inputs", check_small_inputs};

}  // namespace
}  // namespace keelson::fuzz
