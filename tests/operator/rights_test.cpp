#include <keelson/testkit/running_operator.hpp>
#include "operator/bucket.hpp"
#include "support/rig.hpp"
#include "support/thrown.hpp"

namespace keelson::test::buckets {
namespace {

using Rules = std::set<std::string>;

struct Issuer {
  static constexpr std::string_view api_version = "other.example.com/v1", kind = "Issuer";
  ObjectMeta metadata;
};
BOOST_DESCRIBE_STRUCT(Issuer, (), (metadata))

std::vector<Key> wakes_nothing(const Entry& /*changed*/) { return {}; }

Rules rules_of(const Operator& program, std::vector<std::string> flags = {}) {
  flags.insert(flags.end(), {"-n", "own", "--only", "rbac"});
  return rules_in(must(manifests_of(program, std::move(flags))));
}

TEST_CASE("each declaration gives its rights and no more", "[rights]") {
  const Operator program = bucket_operator([](Manager& manager) {
    manager.control<Bucket>("buckets")
        .owns<ConfigMap>()
        .watches<Node>(wakes_nothing)
        .reads<Secret>({.namespaces = {"vault"}, .fields = "metadata.name=key"})
        .may<Pod>({rbac::create}, {.subresource = "eviction"})
        .reconcile(with_finalizer<Bucket>("a.b/c", do_nothing, do_nothing));
  });
  const auto with_namespaced_in = [](const std::string& ns) {
    return Rules{ns + ": get,list,watch,patch buckets",
                 ns + ": update,patch buckets/status",
                 ns + ": update buckets/finalizers",
                 ns + ": get,list,watch,create,patch configmaps",
                 ns + ": create pods/eviction",
                 ns + ": create,patch events",
                 ": list,watch nodes",
                 "vault: list,watch secrets key",
                 "own: create leases",
                 "own: get,list,watch,update leases buckets"};
  };
  CHECK(rules_of(program) == with_namespaced_in(""));
  CHECK(rules_of(program, {"--watch-namespaces=shop"}) == with_namespaced_in("shop"));
}

TEST_CASE("a kind whose plural is unknown stops the start, and is named", "[rights]") {
  const auto reads_issuers = [](Manager& manager) {
    manager.control<Bucket>("buckets").reads<Issuer>().reconcile(do_nothing);
  };
  CHECK(contains(error_of(manifests_of(bucket_operator(reads_issuers))).text(),
                 "the plural of Issuer.other.example.com is not known"));
  CHECK(rules_of(bucket_operator([&](Manager& manager) {
          manager.describe({.kind = kind_of<Issuer>(), .plural = "issuers", .namespaced = true});
          reads_issuers(manager);
        })).contains(": list,watch issuers"));
}

TEST_CASE("an undeclared call fails the test, and the line that it names mends it", "[rights]") {
  const bool declared = GENERATE(false, true);
  testkit::SimulatedServer server;
  server.put(Pod{.metadata = {.name = "worker", .ns = "default"}});
  const Operator program = bucket_operator([&](Manager& manager) {
    auto loop = manager.control<Bucket>("buckets");
    if (declared) loop.may<Pod>({rbac::remove});
    loop.reconcile([](Ref<Bucket>, Context ctx) -> Task<Result<Next>> {
      std::ignore = co_await ctx.client().remove<Pod>({"default", "worker"});
      co_return Next::idle();
    });
  });
  const std::string failure = thrown_by([&] {
    const testkit::RunningOperator running{program, server};
    server.put(a_bucket("a"));
    std::ignore = eventually([&] { return server.keys(kind_of<Pod>()).empty(); });
  });
  CHECK(failure == (declared ? ""
                             : "buckets made a call that it does not declare: add "
                               ".may<Pod>({rbac::remove})"));
  CHECK(server.keys(kind_of<Pod>()).empty() == declared);
}

TEST_CASE("an undeclared call fails a test that waits for nothing", "[rights]") {
  testkit::SimulatedServer server;
  const Gate called;
  const Operator program = bucket_operator([&](Manager& manager) {
    manager.control<Bucket>("buckets").reconcile(
        [&](Ref<Bucket>, Context ctx) -> Task<Result<Next>> {
          std::ignore = co_await ctx.client().logs({"default", "worker"});
          called.open();
          co_return Next::idle();
        });
  });
  CHECK(contains(thrown_by([&] {
                   const testkit::RunningOperator running{program, server};
                   server.put(a_bucket("a"));
                   must(testkit::Runner{}.run(called.wait()));
                 }),
                 R"(.may<Pod>({rbac::get}, {.subresource = "log"}))"));
}

}  // namespace
}  // namespace keelson::test::buckets
