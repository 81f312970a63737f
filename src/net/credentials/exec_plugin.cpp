#include "net/credentials/exec_plugin.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>

namespace keelson::wire {

Result<void> check_plugin(const ExecPlugin& plugin) {
  if (plugin.command.empty()) return Error{Errc::bad_input, "exec has no command"};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return Error{Errc::bad_input, fmt::format("exec's apiVersion is \"{}\", but must be "
                                              "client.authentication.k8s.io/v1 or v1beta1",
                                              plugin.api_version)};
  }
  for (const auto& [name, value] : plugin.env) {
    if (name.empty() || name.find('=') != std::string::npos) {
      return Error{Errc::bad_input, "a name in exec's env is empty or holds ="};
    }
  }
  return {};
}

std::string exec_info(const ExecPlugin& plugin, const ClusterConfig& cluster,
                      std::string_view authority_pem) {
  JsonObject spec;
  spec["interactive"] = false;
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

Result<ExecCredential> parse_exec_credential(std::string output, std::string_view api_version) {
  const auto refuse = [](std::string why) { return Error{Errc::malformed, std::move(why)}; };
  const auto text = decode_text(std::move(output));
  if (!text) return refuse("its output is not text");
  const auto answer = parse_json(*text);
  if (!answer) return refuse("its output is not JSON");
  if (string_at(*answer, "/kind") != "ExecCredential" ||
      string_at(*answer, "/apiVersion") != api_version) {
    return refuse(fmt::format("its output is not an ExecCredential of {}", api_version));
  }

  ExecCredential credential{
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
    const auto expiry = parse_time(string_at(*answer, expiry_pointer));
    if (!expiry) return refuse("its expirationTimestamp is not an RFC 3339 time");
    credential.expiry = *expiry;
  }
  return credential;
}

}  // namespace keelson::wire
