#include <keelson/merge.hpp>
#include <keelson/yaml.hpp>
#include "operator/bucket.hpp"
#include "support/cluster.hpp"

#include <random>

namespace keelson::test::buckets {
namespace {

template <class T>
T from_yaml(std::string_view text) {
  return must(from_json<T>(must(parse_yaml(text))));
}

Pod random_pod(std::mt19937& random, const std::string& mark) {
  const auto some_names = [&] {
    std::vector<std::string> names{"a", "b", "c", "d", "e"};
    std::ranges::shuffle(names, random);
    names.resize(random() % names.size());
    return names;
  };
  Pod pod{.metadata = {.name = "p", .finalizers = some_names()}};
  for (const std::string& name : some_names()) pod.metadata.labels[name] = mark;
  for (const std::string& name : some_names()) pod.spec.tolerations.push_back({.key = name});
  for (const std::string& name : some_names()) {
    Container container{.name = name, .image = random() % 2 == 0 ? mark : "", .args = some_names()};
    for (const std::string& variable : some_names())
      container.env.push_back({.name = variable, .value = mark});
    for (const std::string& port : some_names())
      container.ports.push_back({.name = mark, .container_port = port.front()});
    pod.spec.containers.push_back(std::move(container));
  }
  return pod;
}

TEST_CASE("a strategic merge gives what kubectl patch gives", "[merge]") {
  std::mt19937 random{7};
  for (int round = 0; round < 30; ++round) {
    const Pod base = random_pod(random, "base");
    const Pod overrides = random_pod(random, "override");
    const std::string patch = to_text(to_json(overrides));
    const std::string theirs = cluster().kubectl(
        {"patch", "--local", "-f", "-", "-o", "json", "-p", patch}, to_text(to_json(base)));
    CAPTURE(to_json(base), patch);
    CHECK(to_json(strategic_merge(base, overrides)) == to_json(must(from_text<Pod>(theirs))));
  }
}

TEST_CASE("an override displaces the alternatives that the server would refuse beside it",
          "[merge]") {
  const Pod merged = strategic_merge(from_yaml<Pod>(R"(
metadata: {name: merged}
spec:
  volumes: [{name: data, emptyDir: {}}]
  containers:
  - name: c
    image: i
    env: [{name: A, value: x}]
    readinessProbe: {tcpSocket: {port: 1}, periodSeconds: 7})"),
                                     from_yaml<Pod>(R"(
spec:
  volumes: [{name: data, secret: {secretName: s}}]
  containers:
  - name: c
    env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
    readinessProbe: {httpGet: {port: 2}})"));
  cluster().apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}");
  const Json stored = json(cluster().kubectl(
      {"create", "--dry-run=server", "-o", "json", "-f", "-"}, to_text(to_json(merged))));
  CHECK(string_at(stored, "/spec/volumes/0/secret/secretName") == "s");
  CHECK(integer_at(stored, "/spec/containers/0/readinessProbe/periodSeconds") == 7);
  CHECK(integer_at(stored, "/spec/containers/0/readinessProbe/httpGet/port") == 2);
}

TEST_CASE("a struct of one's own merges by its members", "[merge]") {
  const auto merged = strategic_merge(
      from_yaml<BucketSpec>(
          "{region: a, tags: [x], worker: {spec: {containers: [{name: c, image: i}]}}}"),
      from_yaml<BucketSpec>("{tags: [z], worker: {spec: {containers: [{name: c, args: [v]}]}}}"));
  CHECK(merged.region == "a");
  CHECK(merged.tags == std::vector<std::string>{"z"});
  CHECK(to_json(merged.worker) ==
        json(R"({"spec":{"containers":[{"name":"c","image":"i","args":["v"]}]}})"));
}

}  // namespace
}  // namespace keelson::test::buckets
