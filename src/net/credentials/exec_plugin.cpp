#include "net/credentials/exec_plugin.hpp"
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "net/credentials/subprocess.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace keelson::wire {
namespace {

/// Long enough for a person to sign in through a browser, or to come back to a prompt.
constexpr Duration plugin_time_limit = std::chrono::minutes{2};
constexpr Duration prompt_time_limit = std::chrono::minutes{15};

/// kubectl reads the names of these two members in any case, and assumes the kind.
bool is_exec_credential(const Json& answer, std::string_view api_version) {
  if (!answer.is_object()) return false;
  bool versioned = false;
  for (const auto& member : answer.get_object()) {
    const std::string name = lower_case(member.key());
    const std::string_view text = string_at(member.value(), "");
    if (name == "kind" && !text.empty() && text != "ExecCredential") return false;
    if (name == "apiversion") versioned = text == api_version;
  }
  return versioned;
}

}  // namespace

Result<void> check_plugin(const ExecPlugin& plugin) {
  if (plugin.command.empty()) return Error{Errc::bad_input, "exec has no command"};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return Error{Errc::bad_input, fmt::format("exec's apiVersion is \"{}\", but must be "
                                              "client.authentication.k8s.io/v1 or v1beta1",
                                              plugin.api_version)};
  }
  if (plugin.env.contains("")) return Error{Errc::bad_input, "a name in exec's env is empty"};
  return {};
}

bool is_interactive(const ExecPlugin& plugin) {
  return plugin.interactive_mode != InteractiveMode::never && ::isatty(STDIN_FILENO) != 0;
}

std::string exec_info(const ExecPlugin& plugin, const ClusterConfig& cluster,
                      std::string_view authority_pem) {
  JsonObject spec;
  spec["interactive"] = is_interactive(plugin);
  if (plugin.provide_cluster_info) {
    JsonObject& about = spec["cluster"].emplace_object();
    about["server"] = cluster.server;
    if (!cluster.tls_server_name.empty()) about["tls-server-name"] = cluster.tls_server_name;
    if (cluster.insecure_skip_tls_verify) about["insecure-skip-tls-verify"] = true;
    if (!authority_pem.empty()) about["certificate-authority-data"] = encode_base64(authority_pem);
    if (!cluster.proxy_url.empty()) about["proxy-url"] = cluster.proxy_url;
    if (cluster.disable_compression) about["disable-compression"] = true;
    if (!plugin.cluster_extension.is_null()) about["config"] = plugin.cluster_extension;
  }
  JsonObject info;
  info["kind"] = "ExecCredential";
  info["apiVersion"] = plugin.api_version;
  info["spec"] = std::move(spec);
  return to_text(Json(std::move(info)));
}

Result<IssuedCredential> parse_exec_credential(std::string output, std::string_view api_version) {
  const auto refuse = [](std::string why) { return Error{Errc::malformed, std::move(why)}; };
  const auto text = decode_text(std::move(output));
  if (!text) return refuse("its output is not text");
  const auto documents = parse_yaml_documents(*text);
  if (!documents) return refuse("its output is neither JSON nor YAML");
  const Json* answer = documents->empty() ? nullptr : &documents->front().value;
  if (answer == nullptr || !is_exec_credential(*answer, api_version)) {
    return refuse(fmt::format("its output is not an ExecCredential of {}", api_version));
  }

  IssuedCredential credential{
      .token = std::string{trim(string_at(*answer, "/status/token"))},
      .certificate = std::string{string_at(*answer, "/status/clientCertificateData")},
      .key = std::string{string_at(*answer, "/status/clientKeyData")}};
  if (credential.certificate.empty() != credential.key.empty()) {
    return refuse("it gave only one of clientCertificateData and clientKeyData");
  }
  if (credential.token.empty() && credential.certificate.empty()) {
    return refuse("it gave neither a token nor a certificate");
  }
  constexpr std::string_view expiry_pointer = "/status/expirationTimestamp";
  if (const Json* given = find_at(*answer, expiry_pointer); given != nullptr && !given->is_null()) {
    std::string time{string_at(*answer, expiry_pointer)};
    std::ranges::replace(time, ',', '.');  // `date -Ins` puts a comma before the fraction.
    const auto expiry = parse_time(time);
    if (!expiry) return refuse("its expirationTimestamp is not an RFC 3339 time");
    // Go's zero time stands for none.
    if (*expiry != std::chrono::sys_days{std::chrono::year{1} / 1 / 1}) credential.expiry = *expiry;
  }
  return credential;
}

Result<IssuedCredential> run_plugin(const ExecPlugin& plugin, std::string info,
                                    const std::stop_token& stop) {
  const bool interactive = is_interactive(plugin);
  if (plugin.interactive_mode == InteractiveMode::always && !interactive) {
    return Error{Errc::failed, "interactiveMode is Always, but standard input is not a terminal"};
  }
  Subprocess program{.command = plugin.command,
                     .arguments = plugin.args,
                     .environment = plugin.env,
                     .has_terminal = interactive,
                     .limit = interactive ? prompt_time_limit : plugin_time_limit};
  program.environment["KUBERNETES_EXEC_INFO"] = std::move(info);
  auto output = run_subprocess(program, stop);
  if (output.is(Errc::not_found) && !plugin.install_hint.empty()) {
    return Error{Errc::failed, output.error().message + ". " + plugin.install_hint};
  }
  if (!output) return output.error();
  return parse_exec_credential(std::move(*output), plugin.api_version);
}

}  // namespace keelson::wire
