#include "fixture.hpp"

#include <keelson/text.hpp>

#include <cstdlib>
#include <iostream>

namespace keelson::test::run {
namespace {

testkit::Command run_listening(const testkit::ReservedPort& port, const Words& arguments) {
  Words all{"run", "--set", "http.listen=" + port.address(), "--set", "runtime.threads=2"};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return keelson_command(all);
}

}  // namespace

HttpResponse http_get(const testkit::ReservedPort& port, std::string target) {
  const testkit::Runner runner;
  const auto peer =
      must(Transport::create(runner.executor(), {.server = "http://" + port.address()}));
  const auto reply = runner.run(peer->send({.target = std::move(target)}));
  return reply ? *reply : HttpResponse{.status = 0};
}

Keelson::Keelson(const Words& arguments) : process(run_listening(port, arguments)) {}

Keelson::~Keelson() {
  if (std::uncaught_exceptions() > 0) std::cerr << "keelson's log:\n" << process.err();
}

Json Keelson::actors() const {
  const auto reply = get("/debug/actors");
  return reply.ok() ? json(reply.body) : Json();
}

bool Keelson::is_ready() const {
  return eventually([&] { return !process.running() || get("/readyz").ok(); }) && process.running();
}

bool Keelson::shows(std::string_view pointer, const Json& value) const {
  return eventually([&] {
           const Json report = actors();
           const Json* found = find_at(report, pointer);
           return !process.running() || (found != nullptr && *found == value);
         }) &&
         process.running();
}

bool Keelson::logs(std::string_view text) const {
  return eventually([&] { return contains(process.err(), text); });
}

Words approver(const std::string& lease, const Words& more) {
  Words all{"--controllers", "node-certificate-approver", "--set", "election.name=" + lease};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

std::string certificate_request(const std::string& name) {
  static const std::string pem =
      testkit::run_command({.args = {"openssl", "req", "-new", "-newkey", "ec", "-pkeyopt",
                                     "ec_paramgen_curve:P-256", "-nodes", "-keyout", "/dev/null",
                                     "-subj", "/O=system:nodes/CN=system:node:n1"}})
          .out;
  return to_text(
      JsonObject{{"apiVersion", "certificates.k8s.io/v1"},
                 {"kind", "CertificateSigningRequest"},
                 {"metadata", JsonObject{{"name", name}, {"labels", JsonObject{{"test", name}}}}},
                 {"spec", JsonObject{{"request", encode_base64(pem)},
                                     {"signerName", "kubernetes.io/kube-apiserver-client-kubelet"},
                                     {"usages", JsonArray{"digital signature", "client auth"}}}}});
}

bool is_approved(const std::string& name) {
  return string_at(cluster().get({"csr", name}), "/status/conditions/0/type") == "Approved";
}

Json lease(const std::string& name) { return cluster().get({"lease", name, "-n", "kube-system"}); }

std::string holder(const std::string& name) {
  return std::string{string_at(lease(name), "/spec/holderIdentity")};
}

}  // namespace keelson::test::run
