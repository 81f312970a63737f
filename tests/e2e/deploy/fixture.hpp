#pragma once
#include <keelson/testkit/port.hpp>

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
inline std::string file_request() {
  const testkit::Runner runner;
  const Client admin = must(Client::create(runner.executor(), strict_cluster().config()));
  const CertificateSigningRequest request{
      .metadata = {.generate_name = "csr-"},
      .spec = client_spec(request_pem(node_subject("n1")), "admin")};
  return must(runner.run(admin.create(request))).metadata.name;
}

inline Words local_ca() {
  return {
      "--set=loops.certificate-signer.ca_cert=" + strict_cluster().ca_certificate_file().string(),
      "--set=loops.certificate-signer.ca_key=" + strict_cluster().ca_key_file().string()};
}

}  // namespace keelson::test::deploy
