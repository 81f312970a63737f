#include <keelson/manager.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/text.hpp>
#include <keelson/webhook.hpp>
#include "net/transport/fixture.hpp"
#include "support/cluster.hpp"

namespace keelson::transport_test {
namespace {

/// A Pod of which only the containers' images are known.
struct ImageOnly {
  std::string image;
};
BOOST_DESCRIBE_STRUCT(ImageOnly, (), (image))
struct ImagesSpec {
  std::vector<ImageOnly> containers;
};
BOOST_DESCRIBE_STRUCT(ImagesSpec, (), (containers))
struct PodImages {
  ImagesSpec spec;
};
BOOST_DESCRIBE_STRUCT(PodImages, (), (spec))

AdmissionVerdict use_mirror(Admission<PodImages>& admission) {
  for (auto& [image] : admission.object.spec.containers) {
    if (!image.starts_with("mirror/")) image.insert(0, "mirror/");
  }
  return AdmissionVerdict::allow();
}

Task<Result<AdmissionVerdict>> guard_deletion(const Admission<>& admission) {
  const auto lock = co_await admission.client->get(Kind{"v1", "ConfigMap"}, {"default", "lock"});
  if (lock) co_return AdmissionVerdict::deny(admission.object.key().name + " is locked");
  if (!lock.is(Errc::not_found)) co_return lock.error();
  co_return AdmissionVerdict::allow().warn(admission.dry_run ? "only a rehearsal" : "farewell");
}

void register_hooks(const ReservedPort& port, const CertificateAuthority& ca) {
  const auto configuration = [&](const char* kind, const char* path, const char* operation) {
    return fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: {}WebhookConfiguration
metadata: {{name: pods}}
webhooks:
- name: pods.example.com
  clientConfig: {{url: "https://{}{}", caBundle: {}}}
  rules: [{{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [{}]}}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
)",
                       kind, port.address(), path, encode_base64(ca.certificate()), operation);
  };
  cluster().apply(configuration("Mutating", "/mirror", "CREATE") + "---" +
                  configuration("Validating", "/guard", "DELETE"));
}

constexpr const char* web_pod =
    R"({"apiVersion":"v1","kind":"Pod","metadata":{"generateName":"web-"},
    "spec":{"containers":[{"name":"a","image":"web","args":["--kept"]},
                          {"name":"b","image":"mirror/side","workingDir":"/kept"}]}})";

Exit rehearse_create() {
  return cluster().try_kubectl({"create", "--dry-run=server", "-o", "json", "-f", "-"}, web_pod);
}

}  // namespace

TEST_CASE("the API server calls a manager's webhooks, across a change of certificate") {
  const Runner runner{2};
  const TempDir dir;
  const ReservedPort port;
  const auto serve_with = [&](const CertificateAuthority& ca) {
    const KeyPair pair = ca.server();
    dir.write("tls.crt", pair.certificate);
    dir.write("tls.key", pair.key);
  };
  const CertificateAuthority old_ca{"old"};
  serve_with(old_ca);
  cluster().apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}");

  Manager manager{cluster().config()};
  Webhooks{}
      .mutate<PodImages>("/mirror", use_mirror)
      .validate("/guard", guard_deletion)
      .add_to(
          manager,
          {.listen = port.address(), .certificate = {dir / "tls.crt"}, .key = {dir / "tls.key"}});
  const auto webhooks_ready = [&] {
    const auto checks = manager.status().readiness;
    return std::ranges::any_of(checks, [](const HealthCheck& check) {
      return check.name == "webhooks" && check.problem.empty();
    });
  };
  CHECK_FALSE(webhooks_ready());
  const auto running = runner.start(manager.run());
  REQUIRE(eventually(webhooks_ready));
  register_hooks(port, old_ca);
  REQUIRE(eventually([] { return contains(rehearse_create().out, "mirror/web"); }));

  const Json pod = json(cluster().kubectl({"create", "-o", "json", "-f", "-"}, web_pod));
  CHECK(string_at(pod, "/spec/containers/0/image") == "mirror/web");
  CHECK(string_at(pod, "/spec/containers/0/args/0") == "--kept");
  CHECK(string_at(pod, "/spec/containers/1/image") == "mirror/side");
  CHECK(string_at(pod, "/spec/containers/1/workingDir") == "/kept");

  const std::string name{string_at(pod, "/metadata/name")};
  CHECK(eventually([&] {
    return contains(cluster().try_kubectl({"delete", "pod", name, "--dry-run=server"}).err,
                    "Warning: only a rehearsal");
  }));
  cluster().kubectl({"create", "configmap", "lock"});
  const Exit refused = cluster().try_kubectl({"delete", "pod", name});
  CHECK(contains(refused.err, "(Forbidden)"));
  CHECK(contains(refused.err, name + " is locked"));

  const CertificateAuthority new_ca{"new"};
  register_hooks(port, new_ca);
  REQUIRE(eventually([] { return contains(rehearse_create().err, "unknown authority"); }));
  serve_with(new_ca);
  CHECK(eventually([] { return contains(rehearse_create().out, "mirror/web"); }));

  manager.stop();
  CHECK(running.join());
  CHECK_FALSE(webhooks_ready());
}

TEST_CASE("a webhook certificate that cannot be read stops the manager as bad input") {
  const Runner runner;
  const TempDir dir;
  Manager manager{cluster().config()};
  Webhooks{}.add_to(
      manager, {.listen = "127.0.0.1:0", .certificate = {dir / "absent"}, .key = {dir / "absent"}});
  const Error error = error_of(runner.run(manager.run()));
  CHECK(error.code == Errc::bad_input);
  CHECK(contains(error.text(), "absent"));
}

}  // namespace keelson::transport_test
