#include <keelson/http_server.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/text.hpp>
#include "support/cluster.hpp"
#include "support/rig.hpp"

#include <fmt/format.h>

namespace keelson::test::managers {
namespace {

std::string definition(std::string_view kind) {
  constexpr std::string_view schema =
      "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";
  return fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}s.manager.test}}
spec:
  group: manager.test
  scope: Namespaced
  names: {{kind: {0}, plural: {1}s}}
  versions:
  - {{name: v1, served: true, storage: true, {2}}}
  - {{name: v2, served: true, storage: false, {2}}}
)",
                     kind, lower_case(kind), schema);
}

enum class Tier : std::uint8_t { small, large };
BOOST_DESCRIBE_ENUM(Tier, small, large)
struct Plan {
  static constexpr std::string_view api_version = "manager.test/v1", kind = "Plan";
  ObjectMeta metadata;
  Tier tier = Tier::small;
};
BOOST_DESCRIBE_STRUCT(Plan, (), (metadata, tier))

TEST_CASE("an enum value that the struct lacks is named in a Warning on the object", "[manager]") {
  cluster().apply(definition("Plan"));
  cluster().apply("{apiVersion: manager.test/v1, kind: Plan, metadata: {name: newer}, tier: huge}");
  cluster().apply(
      "{apiVersion: manager.test/v1, kind: Plan, metadata: {name: older}, tier: large}");
  const testkit::Runner runner;
  const Journal seen;
  Manager manager{cluster().config(), {.log = Journal{}.logger()}};
  manager.control<Plan>("plans").reconcile([&](Ref<Plan>, Context ctx) -> Task<Result<Next>> {
    const auto plans = must(co_await ctx.list<Plan>());
    for (const auto& plan : plans) seen.add(plan->metadata.name);
    co_return Next::idle();
  });
  const auto managing = runner.start(manager.run());
  CHECK(seen.reaches("older"));
  CHECK(eventually([] {
    const Json events =
        cluster().get({"events", "--field-selector=involvedObject.name=newer,type=Warning"});
    return contains(string_at(events, "/items/0/message"), "huge");
  }));
}

TEST_CASE("a loop finds what its other watch, or another loop's, filters out", "[manager]") {
  cluster().apply("{apiVersion: v1, kind: Secret, metadata: {name: unlabelled}}");
  const testkit::Runner runner;
  const Journal seen;
  const auto look = [&](Key, Context ctx) -> Task<Result<Next>> {
    seen.add(must(co_await ctx.find<Secret>({"", "unlabelled"})) ? "found" : "missed");
    co_return Next::idle();
  };
  Manager manager{cluster().config(), {.log = Journal{}.logger()}};
  auto filtering = manager.control_keys("filtering").reads<Secret>({.labels = "ours"});
  const bool own = GENERATE(true, false);
  if (own) filtering.reads<Secret>();
  const Controller first = filtering.reconcile(look);
  const Controller second = manager.control_keys("undeclared").reconcile(look);
  const auto managing = runner.start(manager.run());
  (own ? first : second).wake({"", "once"});
  CHECK(seen.reaches("found"));
}

TEST_CASE("a program that serves a kind's conversion webhook gets ready, and then syncs",
          "[manager]") {
  cluster().apply(definition("Disk"));
  cluster().apply("{apiVersion: manager.test/v1, kind: Disk, metadata: {name: d}}");
  const testkit::ReservedPort port;
  const testkit::CertificateAuthority authority;
  const std::string conversion = fmt::format(
      "spec: {{conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1],"
      " clientConfig: {{url: 'https://{}', caBundle: {}}}}}}}}}",
      port.address(), encode_base64(authority.certificate()));
  cluster().kubectl({"patch", "crd", "disks.manager.test", "--type=merge", "-p", conversion});
  REQUIRE(
      eventually([] { return cluster().try_kubectl({"get", "disks.v2.manager.test"}).code != 0; }));

  const testkit::Runner runner;
  const Journal seen;
  Manager manager{cluster().config(), {.watch_tuning = brisk_tuning, .log = Journal{}.logger()}};
  manager.control("disks", Kind{"manager.test/v2", "Disk"})
      .reconcile([&](Key key, Context) -> Task<Result<Next>> {
        seen.add(key.name);
        co_return Next::idle();
      });
  const auto managing = runner.start(manager.run());
  // A Service would send it nothing until then.
  REQUIRE(eventually([&] { return manager.status().ready(); }));
  CHECK(seen.size() == 0);

  const testkit::KeyPair pair = authority.server();
  const auto server =
      must(HttpServer::listen(runner.executor(), {.listen = port.address(),
                                                  .certificate = {.data = pair.certificate},
                                                  .key = {.data = pair.key}}));
  const auto serving =
      runner.start(server.run([](ServerRequest request) -> Task<Result<ServerResponse>> {
        Json review = json(request.body);
        JsonObject asked = review.at("request").as_object();
        for (Json& object : asked.at("objects").as_array())
          object.at("apiVersion") = asked.at("desiredAPIVersion");
        review.as_object()["response"] = JsonObject{{"uid", asked.at("uid")},
                                                    {"convertedObjects", asked.at("objects")},
                                                    {"result", JsonObject{{"status", "Success"}}}};
        co_return ServerResponse::json(200, to_text(review));
      }));
  CHECK(eventually([&] { return seen.size() > 0; }, 90s));
  cluster().kubectl({"delete", "crd", "disks.manager.test"});
}

TEST_CASE("a replica that may not list leaves the work to one that may", "[manager]") {
  cluster().kubectl({"create", "role", "leases", "--verb=*", "--resource=leases"});
  cluster().kubectl({"create", "rolebinding", "leases", "--role=leases", "--user=weak"});
  const testkit::Runner runner{2};
  const Journal work;
  const auto replica = [&](ClusterConfig config, const std::string& name) {
    const ElectionOptions election{
        .name = "rights", .identity = name, .lease_duration = 30s, .retry_period = 200ms};
    Manager manager{std::move(config), {.election = election, .log = Journal{}.logger()}};
    manager.control<Namespace>("spaces").reconcile(
        [&work, name](Key, Context) -> Task<Result<Next>> {
          work.add(name);
          co_return Next::idle();
        });
    return manager;
  };
  const Manager weak = replica(cluster().config_for("weak"), "weak");
  const auto first = runner.start(weak.run());
  REQUIRE(eventually([] { return !cluster().get({"lease", "rights"}).is_null(); }));
  const Manager sound = replica(cluster().config(), "sound");
  const auto second = runner.start(sound.run());
  CHECK(work.reaches("sound"));
  CHECK((!weak.status().ready() && !first.done()));
}

TEST_CASE("keelson watch follows a definition to another version", "[manager]") {
  cluster().apply(definition("Bell"));
  cluster().apply("{apiVersion: manager.test/v1, kind: Bell, metadata: {name: b}}");
  const testkit::Process watch{keelson_command({"watch", "bells"})};
  REQUIRE(eventually([&] { return contains(watch.out(), "SYNCED"); }));
  cluster().kubectl({"patch", "crd", "bells.manager.test", "--type=json", "-p",
                     R"([{"op":"replace","path":"/spec/versions/1/served","value":false}])"});
  CHECK(eventually([&] { return contains(watch.out(), R"("apiVersion":"manager.test/v1")"); }));
  CHECK_FALSE(contains(watch.out(), "DELETED"));
}

}  // namespace
}  // namespace keelson::test::managers
