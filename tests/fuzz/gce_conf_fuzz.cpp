#include "cloud/gce_conf.hpp"
#include "fuzz/target.hpp"

#include <fmt/format.h>

namespace keelson::fuzz {
namespace {

std::string in_quotes(std::string_view value) {
  std::string text = "\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

void check_rewritten(const cloud::GceConf& conf) {
  const std::string text = fmt::format(
      "[global]\nproject-id = {}\ntoken-url = {}\ntoken-body = {}\n", in_quotes(conf.project_id),
      in_quotes(conf.token_url), in_quotes(conf.token_body));
  const auto again = cloud::parse_gce_conf(text, "gce.conf");
  expect(again && *again == conf, "values in quotes read back the same");
}

void check_gce_conf(std::string_view input) {
  check_rewritten({.token_body = std::string{input}});
  const auto conf = cloud::parse_gce_conf(input, "gce.conf");
  if (!conf) {
    expect(conf.error().text().starts_with("gce.conf:"), "a refusal names the place");
    return expect_refusal(conf.error(), Errc::bad_input);
  }
  check_rewritten(*conf);

  const auto longer =
      cloud::parse_gce_conf(fmt::format("; note\n{}\n\n[other]\ntoken-url = x\n", input), "more");
  expect(longer && *longer == *conf, "comments and other sections change nothing");
}

const Registration gce_conf_target{"gce_conf", check_gce_conf};

}  // namespace
}  // namespace keelson::fuzz
