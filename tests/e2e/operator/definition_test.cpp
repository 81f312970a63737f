#include <keelson/api/autoscaling_v2.hpp>
#include <keelson/api/batch_v1.hpp>
#include <keelson/api/networking_v1.hpp>
#include <keelson/testkit/runner.hpp>
#include "operator/bucket.hpp"
#include "support/cluster.hpp"

namespace keelson::test::buckets {
namespace {

const testkit::ControlPlane& with_buckets() {
  [[maybe_unused]] static const bool applied = [] {
    cluster().apply(to_text(must(bucket_definition().manifest())));
    return true;
  }();
  return cluster();
}

testkit::Exit create_bucket(const std::string& name, const std::string& spec) {
  return with_buckets().try_kubectl(
      {"create", "-f", "-", "-o", "json"},
      fmt::format("apiVersion: test.keelson.dev/v1\nkind: Bucket\nmetadata: {{name: {}}}\nspec: {}",
                  name, spec));
}

struct Everything {
  static constexpr std::string_view api_version = "test.keelson.dev/v1", kind = "Everything";
  ObjectMeta metadata;
  std::optional<api::batch_v1::CronJobSpec> job;
  std::optional<api::autoscaling_v2::HorizontalPodAutoscalerSpec> scaler;
  std::optional<api::networking_v1::NetworkPolicySpec> policy;
  std::optional<Service> service;
  std::optional<Node> node;
  std::optional<Object> any_object;
  std::optional<LabelSelector> selector;
  std::optional<IntOrString> port;
  std::map<std::string, Bytes> files;
};
BOOST_DESCRIBE_STRUCT(Everything, (),
                      (metadata, job, scaler, policy, service, node, any_object, selector, port,
                       files))

TEST_CASE("the server gives the struct's defaults, and keeps a zero that differs from one") {
  const testkit::Exit created = create_bucket("plain", "{region: north}");
  INFO(created.err);
  CHECK(json(created.out).at("spec") ==
        json(R"({"region":"north","copies":2,"tier":"hot","versioned":true,"days":30})"));

  const testkit::Runner runner;
  const Client client = must(Client::create(runner.executor(), cluster().config()));
  Bucket zeroed = a_bucket("zeroed");
  zeroed.spec.copies = 0;
  zeroed.spec.versioned = false;
  const Bucket stored = must(runner.run(client.create(zeroed)));
  CHECK(stored.spec.copies == 0);
  CHECK_FALSE(stored.spec.versioned);
}

TEST_CASE("the server refuses what the definition rules out") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{}", "spec.region: Required value"},
      {"{region: N1}", "should match '^[a-z]+$'"},
      {"{region: a, copies: 6}", "less than or equal to 5"},
      {"{region: a, tier: warm}", R"(supported values: "hot", "cold")"},
      {"{region: a, tier: cold, copies: 3}", "cold has few copies"},
      {"{region: a, days: 65536}", "less than or equal to 65535"},
      {"{region: a, quota: lots}", "spec.quota"},
      {"{region: a, tags: [x, x]}", "Duplicate value"},
      {"{region: a, tags: [toolong]}", "Too long"},
      {"{region: a, mirrors: [{region: b}, {region: b, port: 443}]}", "Duplicate value"},
      {"{region: a, worker: {spec: {containerz: []}}}", "unknown field"}};
  for (const auto& [spec, expected] : cases) {
    const std::string said = create_bucket("refused", spec).err;
    CAPTURE(spec, said);
    CHECK(contains(said, expected));
  }

  REQUIRE(create_bucket("fixed", "{region: a, owner: me}").code == 0);
  const auto patched = [](const std::string& spec) {
    return cluster()
        .try_kubectl({"patch", "bucket/fixed", "--type=merge", "-p", R"({"spec":)" + spec + '}'})
        .err;
  };
  CHECK(contains(patched(R"({"region":"b"})"), "it cannot be changed"));
  CHECK(contains(patched(R"({"owner":null})"), "owner cannot be removed"));
}

TEST_CASE("kubectl scales, lists, selects and explains a generated kind") {
  REQUIRE(create_bucket("shown", "{region: south}").code == 0);
  cluster().kubectl({"scale", "bk/shown", "--replicas=4"});
  cluster().kubectl({"patch", "bk/shown", "--subresource=status", "--type=merge", "-p",
                     R"({"status":{"conditions":[{"type":"Ready","status":"True"}]}})"});
  const std::string table =
      cluster().kubectl({"get", "storage", "-o", "wide", "--field-selector=spec.region=south"});
  CAPTURE(table);
  CHECK(table.starts_with("NAME    REGION   READY   COPIES   AGE\nshown   south    True    4  "));

  std::string explained;
  CHECK(testkit::eventually([&] {
    explained = cluster().try_kubectl({"explain", "bucket.spec"}).out;
    return !explained.empty();
  }));
  CAPTURE(explained);
  CHECK(contains(explained, "region\t<string> -required-\n    Where it is."));
  CHECK(contains(explained, "Kubernetes' PodTemplateSpec (core/v1)."));
}

TEST_CASE("keelson types reads a definition from the cluster as from its file") {
  with_buckets();
  const auto from_file = testkit::run_command(keelson_command(
      {"types", "-f", "-"}, to_text(cluster().get({"crd/buckets.test.keelson.dev"}))));
  CHECK(contains(from_file.out, "struct BucketSpec {"));
  CHECK(testkit::run_command(keelson_command({"types", "bk"})).out == from_file.out);
  CHECK(contains(testkit::run_command(keelson_command({"types", "pods"})).err, "is built in"));
}

TEST_CASE("built-in members are kept whole by the server") {
  cluster().apply(to_text(must(Crd<Everything>{}.manifest())));
  const Json given = must(parse_yaml(R"(
apiVersion: test.keelson.dev/v1
kind: Everything
metadata: {name: all, namespace: default}
job:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        metadata: {labels: {a: b}}
        spec:
          containers:
          - name: c
            ports: [{containerPort: 80, protocol: TCP}]
            resources: {limits: {cpu: 500m}}
            readinessProbe: {httpGet: {port: web}}
          volumes: [{name: v, configMap: {name: m}}]
service: {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {clusterIP: None}}
anyObject: {apiVersion: a.b/v1, kind: C, metadata: {name: d}, anything: [1]}
selector: {matchExpressions: [{key: a, operator: Exists}]}
port: 8080
files: {a: aGk=}
)"));
  const testkit::Runner runner;
  const Client client = must(Client::create(runner.executor(), cluster().config()));
  must(runner.run(client.create(must(from_json<Everything>(given)))));
  Json stored = cluster().get({"everything/all"});
  stored.at("metadata") = given.at("metadata");
  CHECK(stored == given);
}

}  // namespace
}  // namespace keelson::test::buckets
