#include <keelson/testkit/port.hpp>
#include "e2e/status/fixtures.hpp"

#include <fstream>

namespace keelson::test {
namespace {

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes.append({letter, '\0'});
  return bytes;
}

}  // namespace

TEST_CASE("status gives a row for each object, in input order", "[status]") {
  cluster().apply(manifest("v1 Namespace", "rows") + manifest("v1 ConfigMap", "here") +
                  manifest("v1 ConfigMap", "there", "namespace: rows") +
                  workload("Deployment", "slow"));
  const testkit::TempDir folder;
  folder.write("a.yaml", workload("Deployment", "slow") +
                             manifest("v1 Namespace", "rows", "namespace: stray") +
                             manifest("v1 ConfigMap", "absent"));
  folder.write("b/windows.yml", as_utf16("apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n"
                                         "  name: there\r\n  namespace: rows\r\n"));
  folder.write("c.json",
               "\xEF\xBB\xBF"
               R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"here"}})");
  folder.write("values.yaml", "replicas: 3\n");
  folder.write("README.md", "not: [yaml\n");
  const std::string piped = manifest("v1 ConfigMap", "here", "namespace: default") +
                            manifest("nowhere.test/v1 Thing", "t");

  const Exit exit = run_keelson({"status", "-f", folder.path(), "-f", "-", "-o", "json"}, piped);
  CHECK(exit.code == 0);
  CHECK(statuses(exit.out) ==
        "default/slow=InProgress rows=Current default/absent=NotFound rows/there=Current "
        "default/here=Current default/t=Unknown ");
  CHECK(contains(exit.out, "does not serve the kind Thing.nowhere.test"));
  CHECK(contains(exit.err, "values.yaml:1 (document 1): skipped"));

  const Exit table = run_keelson({"status", folder.path()});
  CHECK(table.out.starts_with("KIND "));
  CHECK_FALSE(contains(table.out, "\x1b"));
  CHECK(statuses(run_keelson({"status", folder / "c.json", folder / "b", "-o", "json"}).out) ==
        "default/here=Current rows/there=Current ");

  CHECK(statuses(run_keelson({"status", "-n", "rows", "-ojson"}, manifest("v1 ConfigMap", "there"))
                     .out) == "rows/there=Current ");
  const Exit clash = run_keelson({"status", "-n", "default", folder / "b"});
  CHECK(clash.code == 2);
  CHECK(contains(clash.err, "windows.yml:1 (document 1): ConfigMap there is in namespace"));
}

TEST_CASE("awkward YAML means to keelson what it means to kubectl", "[status]") {
  const std::string yaml = R"(# Source: chart/templates/empty.yaml
---
apiVersion: v1
kind: List
items:
- &base {apiVersion: v1, kind: ConfigMap, metadata: &meta {name: one, namespace: "007"}}
- {<<: *base, metadata: {<<: *meta, name: two}}
- {<<: *base, metadata: {name: lost, <<: *meta}}
- {<<: *base, metadata: {name: first, name: 2001-12-14, namespace: !!str 12}}
--- # a comment
---
{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "json", "namespace": 1-2}}
)";
  const std::string judged =
      cluster().kubectl({"label", "--local", "-f", "-", "a=b", "-o",
                         "jsonpath={.metadata.namespace}/{.metadata.name}=Current "},
                        yaml);
  CHECK(contains(judged, "12/2001-12-14"));
  CHECK(statuses(run_keelson({"status", "--local", "-f", "-", "-o", "json"}, yaml).out) == judged);
}

TEST_CASE("status --local reproduces every recorded answer of kstatus", "[status]") {
  const auto path = upstream_data("status/cases.jsonl");
  if (!path) return;
  std::ifstream cases{*path};
  std::string objects;
  std::vector<std::string> wanted;
  for (std::string line; std::getline(cases, line);) {
    const Json recorded = json(line);
    objects += to_text(recorded.at("object")) + '\n';
    wanted.emplace_back(string_at(recorded, "/status"));
  }
  const Json report = json(testkit::run_command({.args = {keelson_program(), "status", "--local",
                                                          "--rules", "kstatus", "-o", "json"},
                                                 .input = objects})
                               .out);
  std::vector<std::string> given;
  for (const Json& row : report.at("resources").as_array()) {
    given.emplace_back(string_at(row, "/status"));
  }
  CHECK(given == wanted);
}

TEST_CASE("bad input is exit code 2", "[status]") {
  const testkit::TempDir folder;
  const std::string good = folder.write("good.yaml", manifest("v1 ConfigMap", "a"));
  const std::vector<std::pair<std::vector<std::string>, std::string>> rows{
      {{"status", folder.write("bad.yaml", "a: 1\nb: [\n")}, "bad.yaml:3: invalid YAML"},
      {{"wait", folder / "missing.yaml"}, "missing.yaml: No such file"},
      {{"wait", "-f", good + ",second.yaml"}, "error: second.yaml: No such file"},
      {{"wait", "-f", "https://127.0.0.1:9/a.yaml"}, "URLs are not fetched"},
      {{"wait", "-f", "-"}, "no resources"},
      {{"wait", good, "--for", "ready"}, "current, deleted"},
      {{"wait", good, "--for", "jsonpath={.a[}"}, "--for: expected a whole number"},
      {{"wait", "deploy/typo.yaml", "--for=delete"}, "No such file"},
      {{"wait", "nothings/a", "--for=delete"}, "no resource type \"nothings\""},
      {{"wait", "pod/a", "-l", "a=b"}, "one TYPE and no names"},
      {{"wait", "pods", "-l", "a in"}, "--selector"},
      {{"wait", "pods", "--field-selector", "spec.typo=a"}, "spec.typo"},
      {{"wait", "pod/a", "--match-manifest"}, "needs manifests"},
      {{"wait", "-k", folder / "nowhere"}, "-k "},
      {{"wait", folder.write("half.yaml", "{kind: Pod, metadata: {name: a}}")}, "half.yaml:1"},
      {{"wait", good, "--interval", "0"}, "interval"},
      {{"wait", good, "-n", "a/b"}, "a/b"},
      {{"status", good, "-n", "a/b"}, "a/b"},
      {{"wait", good, "--rules", "kstatus", "--strict"}, "cannot go with"},
      {{"wait", good, "--rules-file", good}, "good.yaml:2: unknown key"},
      {{"wait", good, "--kubeconfig", folder / "none"}, "none"},
  };
  for (const auto& [args, cause] : rows) {
    const Exit exit = run_keelson(args);
    CHECK(exit.code == 2);
    CHECK(contains(exit.err, cause));
  }
}

TEST_CASE("a cluster that is out of reach, or refuses, is exit code 4", "[status]") {
  const testkit::ReservedPort closed;
  ClusterConfig nowhere = cluster().config();
  nowhere.server = "https://" + closed.address();
  const std::string map = manifest("v1 ConfigMap", "a");
  for (const std::string command : {"status", "wait"}) {
    CHECK(run_keelson({command, "--kubeconfig", cluster().kubeconfig_for(nowhere)}, map).code == 4);
    const Exit refused =
        run_keelson({command, "--kubeconfig", cluster().kubeconfig_for("nobody")}, map);
    CHECK(refused.code == 4);
    CHECK(contains(refused.err, "forbidden"));
  }
}

TEST_CASE("a claim's StorageClass says whether it waits for a consumer", "[status]") {
  const std::string claim = manifest("v1 PersistentVolumeClaim", "unused", "",
                                     "spec: {storageClassName: lazy, accessModes: [ReadWriteOnce],"
                                     " resources: {requests: {storage: 1Gi}}}");
  cluster().apply(claim + manifest("storage.k8s.io/v1 StorageClass", "lazy", "",
                                   "provisioner: p, volumeBindingMode: WaitForFirstConsumer"));
  CHECK(contains(run_keelson({"status"}, claim).out, "until a Pod uses it"));
  CHECK(run_keelson({"wait", "--skip-unused-claims"}, claim).code == 0);
}

}  // namespace keelson::test
