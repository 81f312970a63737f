#pragma once
#include <keelson/testkit/port.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>

#include "e2e/installed.hpp"
#include "identity_support/requests.hpp"

namespace keelson::test::deploy {

using testkit::eventually;
using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline testkit::Exit manifests(const Words& arguments) {
  testkit::Exit exit =
      testkit::run_command({.args = Words{keelson_program(), "manifests"} + arguments});
  if (exit.code != 0) throw std::runtime_error{"keelson manifests: " + exit.err};
  return exit;
}

/// A server that is as strict about owner references as any, and has the loops' own kinds.
inline const testkit::ControlPlane& strict_cluster() {
  static const testkit::ControlPlane shared{
      {.flags = {"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"},
       .audit = true}};
  [[maybe_unused]] static const bool defined = (shared.apply(manifests({"--crds"}).out), true);
  return shared;
}

/// `keelson run`, listening on loopback. A failing test shows its log.
class Replica {
 public:
  Replica(const std::string& kubeconfig, const Words& arguments)
      : process({.args = Words{keelson_program(), "run", "--kubeconfig", kubeconfig} + arguments +
                         Words{"--set=http.listen=" + port.address()}}) {}

  void check_logs(const std::string& text) const {
    std::ignore = eventually([&] { return !process.running() || contains(process.err(), text); });
    INFO(process.err());
    CAPTURE(text);
    CHECK(contains(process.err(), text));
  }

  testkit::ReservedPort port;
  testkit::Process process;
};

/// Files a kubelet's request as the administrator, and gives its name.
inline std::string file_request(const std::string& signer = {}) {
  const testkit::Runner runner;
  const Client admin = must(Client::create(runner.executor(), strict_cluster().config()));
  CertificateSigningRequest request{.metadata = {.generate_name = "csr-"},
                                    .spec = client_spec(request_pem(node_subject("n1")), "admin")};
  if (!signer.empty()) request.spec.signer_name = signer;
  return must(runner.run(admin.create(request))).metadata.name;
}

inline bool is_signed(const std::string& request) {
  return !string_at(strict_cluster().get({"csr", request}), "/status/certificate").empty();
}

/// Does a kubelet's part: fills the Pod's volumes under `root`, and gives the container's
/// arguments, with every path moved there.
inline Words mount_pod(const Json& pod, const std::string& ns, const testkit::TempDir& root) {
  const auto moved = [&](std::string text) {
    for (auto at = text.rfind("/etc/"); at != std::string::npos; at = text.rfind("/etc/", at)) {
      text.insert(at, root.path().string());
    }
    return text;
  };
  for (const Json& mount : pod.at_pointer("/containers/0/volumeMounts").as_array()) {
    const Json& volume = *std::ranges::find(pod.at("volumes").as_array(), mount.at("name"),
                                            [](const Json& each) { return each.at("name"); });
    const bool secret = find_at(volume, "/secret") != nullptr;
    const std::string name{string_at(volume, secret ? "/secret/secretName" : "/configMap/name")};
    const Json source = strict_cluster().get({secret ? "secret" : "configmap", name, "-n", ns});
    for (const auto& [file, text] : must(from_json<StringMap>(source.at("data")))) {
      root.write(fmt::format("{}/{}", string_at(mount, "/mountPath").substr(1), file),
                 secret ? must(decode_base64(text)) : moved(text));
    }
  }
  auto arguments = must(from_json<Words>(pod.at_pointer("/containers/0/args")));
  std::ranges::transform(arguments, arguments.begin(), moved);
  return arguments;
}

/// GET /metrics over TLS, once the port answers. With no `authority`, any certificate will do.
inline HttpResponse scrape(const testkit::ReservedPort& port, const std::string& token,
                           const std::string& authority = {}) {
  const testkit::Runner runner;
  ClusterConfig server{.server = "https://" + port.address(),
                       .certificate_authority = {.data = authority}};
  server.insecure_skip_tls_verify = authority.empty();
  const auto peer = must(Transport::create(runner.executor(), server));
  HttpRequest request{.target = "/metrics"};
  if (!token.empty()) request.headers = {{"Authorization", "Bearer " + token}};
  Result<HttpResponse> reply = Error{};
  std::ignore = eventually([&] { return (reply = runner.run(peer->send(request))).has_value(); });
  return must(reply);
}

inline Words local_ca() {
  return {
      "--set=loops.certificate-signer.ca_cert=" + strict_cluster().ca_certificate_file().string(),
      "--set=loops.certificate-signer.ca_key=" + strict_cluster().ca_key_file().string()};
}

}  // namespace keelson::test::deploy
