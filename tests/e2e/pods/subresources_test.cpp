#include <keelson/kinds/apps.hpp>
#include "support/cluster.hpp"
#include "support/rig.hpp"

namespace keelson::test {
namespace {

struct Administrator {
  testkit::Runner runner;
  Client client = must(Client::create(runner.executor(), cluster().config()));
};

TEST_CASE_METHOD(Administrator, "an eviction heeds the budget and its precondition") {
  cluster().apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: v1, kind: Pod, metadata: {name: kept, labels: {app: kept}},
 spec: {containers: [{name: c, image: i}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: kept},
 spec: {minAvailable: 1, selector: {matchLabels: {app: kept}}}})");
  cluster().kubectl({"patch", "pod/kept", "--subresource=status", "--type=merge", "-p",
                     "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"});
  const Key pod{"default", "kept"};
  CHECK(runner.run(client.evict(pod)).is(Errc::disruption_budget));
  cluster().kubectl({"delete", "pdb/kept"});
  CHECK(runner.run(client.evict(pod, {.uid = "another"})).is(Errc::conflict));

  const Client dry = must(Client::create(runner.executor(), cluster().config(), {.dry_run = true}));
  must(runner.run(dry.evict(pod)));
  CHECK_FALSE(cluster().get({"pod/kept"}).is_null());
  must(runner.run(client.evict(pod)));
  CHECK(cluster().get({"pod/kept"}).is_null());
}

TEST_CASE_METHOD(Administrator, "scale reads and sets the replicas, zero too") {
  cluster().kubectl({"create", "deployment", "scaled", "--image=i", "--replicas=3"});
  const Key key{"default", "scaled"};
  const ScaleReport before = must(runner.run(client.get_scale<Deployment>(key)));
  CHECK(before.wanted == 3);
  CHECK(before.selector == "app=scaled");
  CHECK(must(runner.run(client.scale<Deployment>(key, 0))).wanted == 0);
  CHECK(integer_at(cluster().get({"deployment/scaled"}), "/spec/replicas") == 0);
}

TEST_CASE_METHOD(Administrator, "a requested token is its account's, for its audience alone") {
  cluster().kubectl({"create", "serviceaccount", "bearer"});
  const auto who_has = [&](AccountTokenOptions options) {
    const AccountToken issued =
        must(runner.run(client.create_token({"default", "bearer"}, options)));
    CHECK(issued.expires < real_clock()->wall_time() + options.lifetime.value_or(1h) + 1min);
    CHECK(issued.expires > real_clock()->wall_time() + 5min);
    const auto kubeconfig = cluster().kubeconfig_for(
        ClusterConfig{.server = cluster().config().server,
                      .certificate_authority = cluster().config().certificate_authority,
                      .token = {.data = issued.token}});
    return cluster().try_kubectl({"--kubeconfig", kubeconfig, "auth", "whoami"}).out;
  };
  CHECK(contains(who_has({.lifetime = 10min}), "system:serviceaccount:default:bearer"));
  CHECK(who_has({.audiences = {"vault"}}).empty());
}

}  // namespace
}  // namespace keelson::test
