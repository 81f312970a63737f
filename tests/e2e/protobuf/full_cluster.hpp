#pragma once
#include <keelson/text.hpp>
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <fmt/format.h>

namespace keelson::test {

/// With every API that it has, and an object of each kind that it can store.
inline const testkit::ControlPlane& full_cluster() {
  static const testkit::ControlPlane server{
      {.flags = {"--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"}}};
  [[maybe_unused]] static const bool filled = [] {
    server.apply(must(read_text_file(source_root() / "tests/e2e/protobuf/every_kind.yaml")));
    const std::string request =
        testkit::run_command({.args = {"openssl", "req", "-new", "-newkey", "ed25519", "-noenc",
                                       "-keyout", "/dev/null", "-subj", "/CN=one"}})
            .out;
    server.apply(fmt::format(R"(
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {{name: one}}
spec: {{signerName: example.com/s, usages: [client auth], request: {}}}
---
apiVersion: certificates.k8s.io/v1beta1
kind: ClusterTrustBundle
metadata: {{name: one}}
spec: {{trustBundle: {}}})",
                             encode_base64(request),
                             to_text(Json(server.authority().certificate()))));
    return true;
  }();
  return server;
}

}  // namespace keelson::test
