#include <keelson/manifest.hpp>
#include "support/check.hpp"

namespace keelson::test {
namespace {

Result<StatusTargets> targets_in(std::string_view text) {
  return targets_of(must(parse_manifests(text, "m.yaml")).items);
}

std::string names_in(std::string_view text) {
  std::string names;
  for (const StatusTarget& target : must(targets_in(text)).items) {
    names += target.kind.text() + ":" + target.key.text() + " ";
  }
  return names;
}

}  // namespace

TEST_CASE("Lists are unwrapped wherever they are", "[manifest]") {
  CHECK(names_in(R"(
apiVersion: v1
kind: List
items:
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: shop}}
- {apiVersion: v1, kind: PodList, items: [{metadata: {name: b}}]}
---
{apiVersion: v1, kind: List, items: null}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: c}}
)") == "Deployment.apps:shop/a Pod:b AllowList.example.com:c ");
}

TEST_CASE("what is no resource is passed over with a note", "[manifest]") {
  const Manifests manifests = must(parse_manifests(R"(replicas: 3
---
- {op: add, path: /a}
---
{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}
---
{kind: Kustomization, metadata: {name: a}}
---
{apiVersion: v2, name: chart}
---
{apiVersion: v1, kind: Pod}
---
{kind: cluster}
)",
                                                   "m.yaml"));
  CHECK(manifests.notes ==
        std::vector<std::string>{"m.yaml:1 (document 1): skipped, since it has no kind",
                                 "m.yaml:3 (document 2): skipped, since it has no kind",
                                 "m.yaml:9 (document 5): skipped, since it has no kind"});
  const StatusTargets targets = must(targets_of(manifests.items));
  CHECK(targets.items.empty());
  CHECK(targets.notes ==
        std::vector<std::string>{"m.yaml:5 (document 3): skipped, since it is kustomize's own",
                                 "m.yaml:7 (document 4): skipped, since it is kustomize's own",
                                 "m.yaml:11 (document 6): skipped, since it has no metadata.name",
                                 "m.yaml:13 (document 7): skipped, since it has no apiVersion"});
}

TEST_CASE("an object with half of its type is refused", "[manifest]") {
  const auto refusal = [](const std::string& text) {
    const auto read = parse_manifests("a: b\n---\n" + text, "m.yaml");
    return (read ? error_of(targets_of(read->items)) : read.error()).text();
  };
  CHECK(contains(refusal("{apiVersion: v1, knid: Pod, metadata: {name: a}}"),
                 "m.yaml:3 (document 2): it has metadata.name and apiVersion, but no kind"));
  CHECK(contains(refusal("{apiversion: v1, kind: Pod, metadata: {name: a}}"), "but no apiVersion"));
  CHECK(contains(refusal("{kind: Kustomization, metadata: {name: flux}, spec: {}}"),
                 "no apiVersion"));
  CHECK(contains(refusal("{apiVersion: v1, kind: List, items: [{Kind: Pod, metadata: {name: a}}]}"),
                 "(document 2) item 1: "));
}

TEST_CASE("local configuration is dropped unless it says false", "[manifest]") {
  const auto marked = [](const std::string& value) {
    return names_in(
        "{apiVersion: v1, kind: Pod, metadata:"
        " {name: a, annotations: {config.kubernetes.io/local-config: " +
        value + "}}}");
  };
  CHECK(marked("'true'").empty());
  CHECK(marked("''").empty());
  CHECK(marked("'false'") == "Pod:a ");
}

TEST_CASE("a CRD in the input gives the scope of its instances", "[manifest]") {
  const StatusTargets targets = must(targets_in(R"(
{apiVersion: example.com/v1, kind: Zone, metadata: {name: z}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: zones.example.com}
spec: {group: example.com, names: {kind: Zone}, scope: Cluster}
---
{apiVersion: other.example.com/v1, kind: Zone, metadata: {name: z}}
)"));
  CHECK(targets.items.front().cluster_scoped);
  CHECK_FALSE(targets.items.back().cluster_scoped);
}

TEST_CASE("an identity that cannot be one is refused with its place", "[manifest]") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"apiVersion: v1, metadata: {name: 123}", "metadata.name is not a string"},
      {"apiVersion: v1, metadata: {name: a, namespace: no}", "metadata.namespace is not a string"},
      {"apiVersion: v1, metadata: {name: ../a}", "metadata.name cannot be"},
      {"apiVersion: a/b/c, metadata: {name: a}", "apiVersion \"a/b/c\""},
  };
  for (const auto& [members, cause] : rows) {
    CHECK(error_of(targets_in("\n{kind: Pod, " + members + "}"))
              .text()
              .starts_with("m.yaml:2 (document 1): " + cause));
  }
}

}  // namespace keelson::test
