#include "model/status/manifest_match.hpp"
#include "model/status/objects.hpp"

namespace keelson::test {
namespace {

std::string difference_of(const std::string& manifest, const std::string& live,
                          std::string_view type = "v1 Pod") {
  return judging::first_difference(an_object(type, manifest).json, an_object(type, live).json)
      .value_or("");
}

}  // namespace

TEST_CASE("what the server adds, drops or respells is no difference", "[status]") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"spec: {a: 1}", "spec: {a: 1.0, b: 2}"},
      {"spec: {a: null, b: [], c: {}, d: false, e: '', f: 0}", "spec: {}"},
      {"spec: {containers: [{name: b, image: i}]}",
       "spec: {containers: [{name: a}, {name: b, image: i}]}"},
      {"spec: {mounts: [{name: a, path: x}, {name: a, path: z}]}",
       "spec: {mounts: [{name: a, path: z}, {name: a, path: x}]}"},
      {"spec: {tolerations: [{key: b}]}", "spec: {tolerations: [{key: a}, {key: b}]}"},
      {"spec: {limits: {cpu: 0.5, memory: 1024Mi}}", "spec: {limits: {cpu: 500m, memory: 1Gi}}"},
      {"spec: {clusterIP: '', ports: [{nodePort: 0}]}",
       "spec: {clusterIP: 10.0.0.1, ports: [{nodePort: 30001}]}"},
      {"metadata: {uid: a, namespace: x, finalizers: [a]}, status: {phase: x}",
       "metadata: {uid: b, finalizers: [b, a]}"}};
  for (const auto& [manifest, live] : rows) CHECK(difference_of(manifest, live).empty());
}

TEST_CASE("the first difference is named", "[status]") {
  CHECK(difference_of("spec: {containers: [{name: a, image: 'app:2'}]}",
                      "spec: {containers: [{name: a, image: 'app:1'}]}") ==
        R"(spec.containers[a].image is "app:1", but the manifest has "app:2")");
  const std::vector<std::pair<std::string, std::string>> rows{
      {"spec: {containers: [{name: a}]}", "spec: {containers: [{name: b}]}"},
      {"spec: {args: [a]}", "spec: {args: [a, b]}"},
      {"spec: {replicas: 0}", "spec: {replicas: 3}"},
      {"spec: {env: [{name: a, value: '1'}]}", "spec: {env: [{name: a, value: 1000m}]}"},
      {"spec: {limits: {cpu: 0.5}}", "spec: {limits: {cpu: 5m}}"},
      {"spec: {automountServiceAccountToken: false}", "spec: {}"},
      {"data: {a: ''}", "data: {}"},
      {"data: {max: '1k'}", "data: {max: '1000'}"},
      {"metadata: {labels: {a: b}}", "metadata: {}"}};
  for (const auto& [manifest, live] : rows) {
    INFO(manifest);
    CHECK_FALSE(difference_of(manifest, live).empty());
  }
}

TEST_CASE("a Secret is matched as it is stored, and never quoted", "[status]") {
  const std::string live = "data: {a: b25l, b: dHdv}";
  CHECK(difference_of("stringData: {a: one}, data: {a: eA==, b: \"dH\\ndv\"}", live, "v1 Secret")
            .empty());
  CHECK(difference_of("stringData: {a: other}", live, "v1 Secret") ==
        "data.a differs from the manifest");
}

}  // namespace keelson::test
