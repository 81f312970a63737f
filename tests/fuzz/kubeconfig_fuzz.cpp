#include <keelson/yaml.hpp>
#include "fuzz/target.hpp"
#include "net/credentials/credentials.hpp"
#include "net/credentials/kubeconfig.hpp"
#include "net/http/address.hpp"
#include "net/http/message.hpp"

namespace keelson::fuzz {
namespace {

/// Resolving a kubeconfig reads the files that it names, and these could be any.
bool names_a_file(std::string_view kubeconfig) {
  const std::string json = to_text(parse_yaml(kubeconfig).value());
  const std::array keys{R"("tokenFile":)", R"("client-certificate":)", R"("client-key":)",
                        R"("certificate-authority":)"};
  return std::ranges::any_of(keys, [&](auto key) { return json.find(key) != std::string::npos; });
}

void check_request_from(const ClusterConfig& config) {
  const auto server = wire::parse_server_url(config.server);
  const auto impersonation = wire::impersonation_lines(config.impersonate);
  expect(server && impersonation && wire::check_credentials(config), "the settings can be used");
  expect(wire::is_header_value(server->host_header) &&
             server->path_prefix.find_first_of(" \r\n?#") == std::string::npos,
         "the server's URL cannot add to a request");
  for (const std::string& line : lines_of(*impersonation)) {
    expect(line.starts_with("Impersonate-"), "a user's name cannot add a header");
  }
  if (!config.exec) return;
  const auto info = wire::exec_info(*config.exec, config, config.certificate_authority.data);
  expect(info.find('\0') == std::string::npos, "a plugin's information fits in its environment");
}

void check_kubeconfig(std::string_view input) {
  const auto check_refusal = [](const Error& error) {
    expect_refusal(error, Errc::bad_input);
    expect(error.text().starts_with("/none/config"), "a refusal names the file");
  };
  wire::Kubeconfig kubeconfig;
  if (const auto added = kubeconfig.add("/none/config", input); !added) {
    return check_refusal(added.error());
  }
  if (names_a_file(input)) return;
  const auto config = kubeconfig.resolve("");
  if (!config) return check_refusal(config.error());
  check_request_from(*config);
}

const Registration kubeconfig_target{"kubeconfig", check_kubeconfig};

}  // namespace
}  // namespace keelson::fuzz
