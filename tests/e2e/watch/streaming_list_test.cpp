#include <keelson/cache.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/testkit/runner.hpp>
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <map>

namespace keelson::test {
namespace {

constexpr const char* streamed_definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parcels.streaming.test}
spec:
  group: streaming.test
  scope: Namespaced
  names: {kind: Parcel, plural: parcels}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: streamed}}
)";

std::string one_of_each_kind(const std::string& name) {
  const std::string metadata = "metadata: {namespace: streamed, name: " + name + "}}\n";
  return "---\n{apiVersion: v1, kind: ConfigMap, " + metadata +
         "---\n{apiVersion: streaming.test/v1, kind: Parcel, " + metadata;
}

/// How a cache asked for one resource.
struct ListRequests {
  int streams = 0;
  int refused_streams = 0;
  int pages = 0;
};

/// Has a cache with default settings sync both kinds and follow a change.
std::map<std::string, ListRequests> requests_to_sync(const testkit::ControlPlane& server) {
  server.apply(streamed_definition);
  server.apply(one_of_each_kind("before"));
  const testkit::Runner runner;
  const Client client =
      must(Client::create(runner.executor(), server.config_for("streamer", {"system:masters"})));
  Cache cache;
  const auto maps = cache.watch<ConfigMap>({.namespaces = {"streamed"}});
  const auto parcels = cache.watch(Kind{"streaming.test/v1", "Parcel"});
  const auto running = runner.start(cache.run(client));
  must(runner.run(maps.wait_for_sync()));
  must(runner.run(parcels.wait_for_sync()));
  CHECK(maps.status().objects == 1);
  CHECK(parcels.status().objects == 1);
  server.apply(one_of_each_kind("after"));
  CHECK(testkit::eventually(
      [&] { return maps.status().objects == 2 && parcels.status().objects == 2; }));

  std::map<std::string, ListRequests> requests;
  for (const testkit::AuditEntry& entry : server.audit_log()) {
    if (entry.user != "streamer") continue;
    ListRequests& counts = requests[entry.resource];
    if (contains(entry.uri, "sendInitialEvents=true")) {
      ++(entry.status == 200 ? counts.streams : counts.refused_streams);
    } else if (entry.verb == "list") {
      ++counts.pages;
    }
  }
  return requests;
}

}  // namespace

TEST_CASE("a default cache is filled by a streaming list and no pages", "[streaming]") {
  auto requests = requests_to_sync(cluster());
  for (const char* resource : {"configmaps", "parcels"}) {
    INFO(resource << "; streaming lists need etcd 3.5.13, which `./dev control-plane` installs");
    CHECK(requests[resource].streams == 1);
    CHECK(requests[resource].pages == 0);
  }
}

TEST_CASE("a cache is filled by pages where the server refuses to stream", "[streaming]") {
  const testkit::ControlPlane refusing{
      {.flags = {"--feature-gates=WatchList=false"}, .audit = true}};
  auto requests = requests_to_sync(refusing);
  for (const char* resource : {"configmaps", "parcels"}) {
    INFO(resource);
    CHECK(requests[resource].refused_streams == 1);
    CHECK(requests[resource].streams == 0);
    CHECK(requests[resource].pages >= 1);
  }
}

}  // namespace keelson::test
