#include <keelson/testkit/port.hpp>
#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"
#include "support/cluster.hpp"

namespace keelson::transport_test {
namespace {

using Arguments = std::vector<std::string>;

/// The example as `manifests` installs it. The test stands in for the cluster's own controllers.
struct KvOperator {
  static testkit::Command command(Arguments args) {
    args.insert(args.begin(), keelson_program().parent_path() / "examples/example_kv_operator");
    return {.args = std::move(args)};
  }

  KvOperator() {
    plane.apply(R"({"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kv"}}
                   {"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"default"}})");
    plane.apply(testkit::run_command(command({"manifests", "-n", "kv",
                                              "--webhook-url=https://" + webhooks.address()}))
                    .out);
  }

  [[nodiscard]] Process start(Arguments args) const {
    args.insert(args.end(), {"--kubeconfig",
                             plane.kubeconfig_for(plane.config_for_account({"kv", "kv-operator"})),
                             "--webhook-bind-address", webhooks.address(),
                             "--health-probe-bind-address", probes.address()});
    return Process{command(std::move(args))};
  }

  [[nodiscard]] int status_of(const ReservedPort& port, const std::string& path) const {
    const auto reply = Caller{runner, {.server = "http://" + port.address()}}.get(path);
    return reply ? reply->status : 0;
  }

  void create_store() const {
    REQUIRE(eventually([&] { return status_of(probes, "/readyz") == 200; }));
    REQUIRE(eventually([&] {
      return plane
                 .try_kubectl({"create", "-f", "-"}, R"(
apiVersion: kv.example.com/v1
kind: KeyValueStore
metadata: {name: shop}
spec:
  image: "kv:1"
  backup: {schedule: "0 3 * * *"}
  podTemplate: {spec: {containers: [{name: server, env: [{name: A, value: b}]}]}})")
                 .code == 0;
    }));
  }

  [[nodiscard]] std::string field(const std::string& object, const std::string& path) const {
    return plane.try_kubectl({"get", object, "-o", "jsonpath={" + path + '}'}).out;
  }
  [[nodiscard]] bool becomes(const std::string& object, const std::string& path,
                             const std::string& value) const {
    return eventually([&] { return field(object, path) == value; });
  }
  Exit patch(const std::string& object, const std::string& change) const {
    return plane.try_kubectl({"patch", object, "--type=merge", "-p", change});
  }
  void set_status(const std::string& object, const std::string& status) const {
    plane.kubectl(
        {"patch", object, "--subresource=status", "--type=merge", "-p", "status: " + status});
  }

  void start_member(int number, const std::string& revision) const {
    const std::string name = "shop-" + std::to_string(number);
    plane.apply(fmt::format(R"(
apiVersion: v1
kind: Pod
metadata:
  name: {}
  labels: {{kv.example.com/store: shop, controller-revision-hash: {}}}
  ownerReferences: [{{apiVersion: apps/v1, kind: StatefulSet, name: shop, controller: true, uid: {}}}]
spec: {{containers: [{{name: server, image: kv}}]}})",
                            name, revision, field("sts/shop", ".metadata.uid")));
    set_status("pod/" + name, "{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
  }
  void report_members(const std::string& revision, int updated) const {
    set_status("sts/shop",
               fmt::format("{{observedGeneration: {}, updateRevision: {}, replicas: 3, "
                           "readyReplicas: 3, updatedReplicas: {}}}",
                           field("sts/shop", ".metadata.generation"), revision, updated));
  }
  [[nodiscard]] std::size_t members() const {
    return plane.get({"pods"}).at("items").as_array().size();
  }

  testkit::ControlPlane plane{
      {.flags = {"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"},
       .audit = true}};
  Runner runner;
  ReservedPort webhooks;
  ReservedPort probes;
};

TEST_CASE_METHOD(KvOperator, "the key-value operator runs a store as its printed ServiceAccount") {
  const ReservedPort metrics;
  const Process example =
      start({"--leader-elect", "--metrics-bind-address", metrics.address(), "--backup-image=b:2"});
  create_store();
  CHECK(status_of(metrics, "/metrics") == 200);
  CHECK(status_of(probes, "/metrics") == 404);

  REQUIRE(becomes("sts/shop", ".spec.template.spec.containers[0]['image','env']",
                  R"(kv:1 [{"name":"A","value":"b"}])"));
  CHECK(field("svc/shop", ".spec.clusterIP") == "None");
  CHECK(field("pdb/shop", ".spec.maxUnavailable") == "1");
  CHECK(field("cronjob/shop-backup", "..image") == "b:2");
  CHECK(field("cronjob/shop-backup", "..args[1]") == "--to=s3://backups/default/shop");
  CHECK_FALSE(plane.get({"-n", "kv", "lease/kv-operator"}).is_null());

  const std::string reason = ".status.conditions[0].reason";
  for (int number = 0; number < 3; ++number) start_member(number, "first");
  report_members("first", 3);
  CHECK(becomes("kvs/shop", reason, "Serving"));

  CHECK(contains(patch("kvs/shop", "spec: {storage: {size: 2Gi}}").err, "cannot be changed"));
  CHECK(contains(plane.try_kubectl({"scale", "kvs/shop", "--replicas=4"}).err, "an odd number"));

  // An edit through the old version keeps what that version cannot hold.
  const std::string old = "keyvaluestores.v1alpha1.kv.example.com/shop";
  CHECK(field(old, ".spec.size") == "3");
  CHECK(contains(patch(old, "spec: {image: 'kv:2'}").err, "use kv.example.com/v1"));
  CHECK(field("kvs/shop", ".spec.backup.schedule") == "0 3 * * *");
  REQUIRE(becomes("sts/shop", ".spec.template.spec.containers[0].image", "kv:2"));

  // The budget holds the restart back, and then the members go one at a time.
  report_members("second", 0);
  CHECK(becomes("kvs/shop", reason, "RollingOut"));
  CHECK(testkit::consistently([&] { return members() == 3; }, std::chrono::milliseconds{500}));
  set_status("pdb/shop", "{observedGeneration: 1, disruptionsAllowed: 3}");
  for (int number = 2; number >= 0; --number) {
    REQUIRE(
        eventually([&] { return plane.get({"pod/shop-" + std::to_string(number)}).is_null(); }));
    CHECK(members() == 2);
    start_member(number, "second");
  }
  report_members("second", 3);
  CHECK(becomes("kvs/shop", reason, "Serving"));
  CHECK(contains(plane.kubectl({"events"}), "evicted shop-2"));

  patch("kvs/shop", "spec: {backup: null}");
  CHECK(eventually([&] { return plane.get({"cronjob/shop-backup"}).is_null(); }));

  const Exit ended = example.terminate();
  CHECK(ended.code == 0);
  CAPTURE(ended.err);
  CHECK_FALSE(contains(ended.err, "not covered"));
  for (const testkit::AuditEntry& entry : plane.audit_log()) {
    CAPTURE(entry.uri);
    if (entry.user.ends_with(":kv-operator")) CHECK(entry.status != 403);
  }
}

TEST_CASE_METHOD(KvOperator, "an operator serves a certificate from a folder, and can rehearse") {
  const TempDir folder;
  const CertificateAuthority authority;
  const KeyPair pair = authority.server();
  folder.write("tls.crt", pair.certificate);
  folder.write("tls.key", pair.key);
  for (const std::string sort : {"mutating", "validating"}) {
    plane.kubectl({"patch", sort + "webhookconfiguration/kv-operator.kv", "--type=json", "-p",
                   fmt::format("[{{op: add, path: /webhooks/0/clientConfig/caBundle, value: {}}}]",
                               encode_base64(authority.certificate()))});
  }
  const Process example =
      start({"--dry-run", "--log-format=json", "--webhook-cert-path", folder.path()});
  create_store();
  CHECK(eventually([&] { return contains(example.err(), "StatefulSet"); }));
  CHECK(plane.get({"sts/shop"}).is_null());
  CHECK(plane.get({"-n", "kv", "secret/kv-operator-webhook"}).is_null());
  CHECK(example.err().starts_with('{'));
}

TEST_CASE("an operator's command line explains itself") {
  const Exit help = testkit::run_command(KvOperator::command({"--help"}));
  CHECK(help.code == 0);
  CHECK(contains(help.out, "--backup-image"));
  const Exit wrong = testkit::run_command(KvOperator::command({"--metrics-bind-address=8080"}));
  CHECK(wrong.code == 2);
  CHECK(contains(wrong.err, "--metrics-bind-address: expected HOST:PORT, :PORT or 0"));
}

}  // namespace
}  // namespace keelson::transport_test
