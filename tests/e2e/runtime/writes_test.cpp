#include <keelson/finalizer.hpp>
#include "support/cluster.hpp"
#include "support/rig.hpp"

namespace keelson::writes_test {
namespace {

using namespace test;

constexpr const char* thing_definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.writes.example.com}
spec:
  group: writes.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              replicas: {type: integer, default: 3}
              shards: {type: integer, default: 2, minimum: 1}
              tls: {type: boolean, default: true}
              greeting: {type: string, default: hello}
              zones: {type: array, items: {type: string}, default: [a]}
              tags: {type: object, additionalProperties: {type: string}, default: {a: b}}
              tier: {type: string}
              size: {type: string}
              routes:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    mode: {type: string, enum: [fast, safe]}
                    weight: {type: integer, default: 1}
                    unnamed: {type: string}
          status:
            type: object
            properties:
              ready: {type: integer, default: 7}
              conditions:
                type: array
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type: {type: string}
                    status: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    lastTransitionTime: {type: string}
)";

enum class Tier : std::uint8_t { gold, silver };
BOOST_DESCRIBE_ENUM(Tier, gold, silver)

struct Route {
  std::string name;
  std::string mode;
  int weight = 0;
};
BOOST_DESCRIBE_STRUCT(Route, (), (name, mode, weight))

struct ThingSpec {
  int replicas = 0;
  int shards = 0;
  bool tls = false;
  std::string greeting;
  std::vector<std::string> zones;
  StringMap tags;
  std::optional<Tier> tier;
  Quantity size;
  std::vector<Route> routes;
};
BOOST_DESCRIBE_STRUCT(ThingSpec, (),
                      (replicas, shards, tls, greeting, zones, tags, tier, size, routes))

struct ThingStatus {
  int ready = 0;
  Conditions conditions;
};
BOOST_DESCRIBE_STRUCT(ThingStatus, (), (ready, conditions))

struct Thing {
  static constexpr std::string_view api_version = "writes.example.com/v1", kind = "Thing";
  ObjectMeta metadata;
  ThingSpec spec;
  ThingStatus status;
};
BOOST_DESCRIBE_STRUCT(Thing, (), (metadata, spec, status))

struct TieredSpec {
  Tier tier = Tier::gold;
};
BOOST_DESCRIBE_STRUCT(TieredSpec, (), (tier))

/// A Thing whose untouched spec is not empty.
struct TieredThing {
  static constexpr std::string_view api_version = "writes.example.com/v1", kind = "Thing";
  ObjectMeta metadata;
  TieredSpec spec;
};
BOOST_DESCRIBE_STRUCT(TieredThing, (), (metadata, spec))

struct Api {
  Api() { [[maybe_unused]] static const bool defined = (cluster().apply(thing_definition), true); }

  template <class T>
  T operator()(Task<Result<T>> call) const {
    return must(runner.run(std::move(call)));
  }
  template <class T>
  Error failure(Task<Result<T>> call) const {
    return error_of(runner.run(std::move(call)));
  }
  void create_thing(const std::string& name, const std::string& spec) const {
    Object thing{
        to_json(Thing{.metadata = {.name = name, .labels = {{"set", name.substr(0, 4)}}}})};
    thing.json.as_object()["spec"] = json(spec);
    (*this)(client.create(thing));
  }
  template <class As>
  As metadata_of(const Kind& kind, const std::string& name) const {
    const ListOptions which{.fields = name_selector(name), .metadata_only = true};
    return (*this)(client.list<As>(kind, which)).at(0);
  }
  template <class T>
  Json stored(const std::string& name) const {
    return (*this)(client.get(kind_of<T>(), {"default", name})).json;
  }

  testkit::Runner runner{2};
  Journal log;
  Client client =
      must(Client::create(runner.executor(), cluster().config(), {.log = log.logger()}));
};

Secret a_secret(std::string name) {
  return {.metadata = {.name = std::move(name), .labels = {{"old", "yes"}}},
          .data = {{"key", Bytes{"v"}}}};
}

Task<Result<Next>> relabel(Ref<Secret> found, Context ctx) {
  if (found->metadata.label("new")) co_return Next::idle();
  Secret copy = *found;
  copy.metadata.labels = {{"new", "yes"}};
  const auto updated = co_await ctx.client().update(copy);
  if (!updated) co_return updated.error();
  co_return Next::idle();
}

Task<Result<Next>> scale_down(Ref<Thing> found, Context ctx) {
  Thing copy = *found;
  copy.spec.replicas = 0;
  copy.spec.tls = false;
  const auto updated = co_await ctx.client().update(copy);
  if (!updated) co_return updated.error();
  co_return Next::idle();
}

TEST_CASE("a loop's updates keep what it did not read, and store its zeros", "[writes]") {
  const Api api;
  api(api.client.create(a_secret("in-loop")));
  api.create_thing("in-loop", R"({"replicas":5})");
  Manager manager{cluster().config(), {.log = api.log.logger()}};
  const std::string named = name_selector("in-loop");
  manager.control<Secret>("secrets", {.fields = named, .metadata_only = true}).reconcile(relabel);
  manager.control<Thing>("things", {.fields = named}).reconcile(scale_down);
  const auto running = api.runner.start(manager.run());

  REQUIRE(eventually([&] {
    return api.stored<Secret>("in-loop").at_pointer("/metadata/labels") == json(R"({"new":"yes"})");
  }));
  CHECK(string_at(api.stored<Secret>("in-loop"), "/data/key") == "dg==");
  REQUIRE(
      eventually([&] { return api.stored<Thing>("in-loop").at_pointer("/spec/replicas") == 0; }));
  CHECK(api.stored<Thing>("in-loop").at_pointer("/spec/tls") == false);
}

TEST_CASE("no write of an object that was read as metadata erases the rest", "[writes]") {
  const Api api;
  const Client& client = api.client;
  const Kind& kind = kind_of<Secret>();
  const Key key{"default", "partial"};
  api(client.apply(a_secret(key.name)));
  const auto typed = [&] { return api.metadata_of<Secret>(kind, key.name); };
  const auto untyped = [&] { return api.metadata_of<Object>(kind, key.name); };

  Secret secret = typed();
  secret.data["added"] = Bytes{"v"};
  api(client.update(secret));
  CHECK(api.failure(client.update(secret)).code == Errc::conflict);
  Object object = untyped();
  object.json.at_pointer("/metadata/labels") = JsonObject{{"new", "yes"}};
  api(client.update(object));
  api(client.update(must(untyped().as<Secret>())));
  api(client.update(Secret{.metadata = must(untyped().metadata())}));
  api(client.update(
      *api(add_finalizer(client, std::make_shared<const Secret>(typed()), "a.io/b"))));
  api(remove_finalizer(client, std::make_shared<const Object>(untyped()), "a.io/b"));

  CHECK(api.failure(client.put(kind, key, untyped().json, {})).code == Errc::bad_input);
  CHECK(api.failure(client.update(Object{to_json(typed())})).code == Errc::bad_input);
  CHECK(api.failure(client.update(must(from_json<Secret>(untyped().json)))).code ==
        Errc::bad_input);
  CHECK(api.failure(client.apply(untyped())).code == Errc::bad_input);
  CHECK(api.failure(client.apply(Object{untyped().json})).code == Errc::bad_input);
  CHECK(contains(api.failure(client.apply(typed())).text(), R"(its "data" would be lost)"));
  api(client.apply(typed(), {.field_manager = "owns-no-data"}));

  const Json stored = api.stored<Secret>(key.name);
  CHECK(stored.at("data") == json(R"({"key":"dg==","added":"dg=="})"));
  CHECK(stored.at_pointer("/metadata/labels") == json(R"({"new":"yes"})"));
}

TEST_CASE("an object that was read whole can still be emptied", "[writes]") {
  const Api api;
  Secret secret = api(api.client.create(a_secret("emptied-struct")));
  secret.data.clear();
  CHECK(api(api.client.update(secret)).data.empty());
  Object object = api(api.client.create(Object{to_json(a_map("emptied-object"))}));
  object.json.as_object().erase("data");
  CHECK(find_at(api(api.client.update(object)).json, "/data") == nullptr);
}

TEST_CASE("a status or a struct's defaults are not written from a metadata read", "[writes]") {
  const Api api;
  const Kind& kind = kind_of<Thing>();
  api.create_thing("unread", R"({"tier":"silver"})");
  api(api.client.apply_status(Thing{.metadata = {.name = "unread"}, .status = {.ready = 2}}));
  api(api.client.update_status(api.metadata_of<Thing>(kind, "unread")));
  api(api.client.update_status(api.metadata_of<Object>(kind, "unread")));
  api(api.client.update(api.metadata_of<TieredThing>(kind, "unread")));
  CHECK(api.failure(api.client.apply(api.metadata_of<TieredThing>(kind, "unread"))).code ==
        Errc::bad_input);
  auto thing = api.metadata_of<Thing>(kind, "unread");
  CHECK(api.failure(api.client.apply_status(thing)).code == Errc::bad_input);
  CHECK(api.stored<Thing>("unread").at_pointer("/status/ready") == 2);
  thing.status.ready = 4;
  thing = api(api.client.apply_status(thing));
  CHECK((thing.status.ready == 4 && thing.spec.tier == Tier::silver));
}

TEST_CASE("plain members that are cleared are stored so, and not defaulted again", "[writes]") {
  const Api api;
  api.create_thing("zeros", R"({"replicas":5,"size":"1Gi","routes":[{"name":"a"},
      {"name":"b","mode":"fast","weight":4,"unnamed":"kept"}]})");
  Thing thing = api(api.client.get<Thing>({"default", "zeros"}));
  thing.spec = {.shards = thing.spec.shards, .routes = {{.name = "b"}}};
  thing = api(api.client.update(thing));
  CHECK(api.stored<Thing>("zeros").at("spec") ==
        json(R"({"replicas":0,"shards":2,"tls":false,"greeting":"","zones":[],"tags":{},
                 "routes":[{"name":"b","weight":0,"unnamed":"kept"}]})"));
  CHECK(api(api.client.update(thing)).metadata == thing.metadata);

  thing.status.ready = 2;
  thing = api(api.client.update_status(thing));
  thing.status.ready = 0;
  thing = api(api.client.update_status(thing));
  CHECK(api.stored<Thing>("zeros").at("status") == json(R"({"ready":0})"));

  thing.spec.shards = 0;
  CHECK(api.failure(api.client.update(thing)).code == Errc::invalid);
}

TEST_CASE("a condition with no message is accepted", "[writes]") {
  const Api api;
  api.create_thing("quiet", "{}");
  Thing report{.metadata = {.name = "quiet"}};
  set_condition(report.status.conditions, {.type = "Ready", .reason = "Starting"},
                real_clock()->wall_time());
  CHECK(api(api.client.apply_status(report)).status.conditions == report.status.conditions);
  CHECK(api.stored<Thing>("quiet").at_pointer("/status/conditions/0/message") == "");
}

TEST_CASE("a list passes over an object that does not decode, and says so", "[writes]") {
  const Api api;
  api.create_thing("tier-1", R"({"tier":"tin"})");
  api.create_thing("tier-2", R"({"tier":"gold"})");
  const auto things = api(api.client.list<Thing>({.labels = "set=tier"}));
  REQUIRE(things.size() == 1);
  CHECK(things[0].metadata.name == "tier-2");
  CHECK(api.log.count(
            R"(default/tier-1 error=.spec.tier: expected one of gold, silver, found "tin")") == 1);
  CHECK(api.failure(api.client.list<Thing>({.labels = "set=tier", .strict = true})).code ==
        Errc::malformed);
}

TEST_CASE("an eviction that a disruption budget forbids is tried once", "[writes]") {
  const Api api;
  cluster().apply(R"(
{apiVersion: v1, kind: Namespace, metadata: {name: budget}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: budget}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all, namespace: budget},
 spec: {minAvailable: 1, selector: {}}}
)");
  const Key key{"budget", "guarded"};
  api(api.client.create(Pod{.metadata = {.name = key.name, .ns = key.ns},
                            .spec = {.containers = {{.name = "a", .image = "a"}}}}));
  const Json running = json(R"({"status":{"phase":"Running",
                                "conditions":[{"type":"Ready","status":"True"}]}})");
  api(api.client.patch<Pod>(key, Patch::merge(running), {.subresource = "status"}));
  const Json eviction =
      json(R"({"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"guarded"}})");
  const Error refusal =
      api.failure(api.client.post(kind_of<Pod>(), key, eviction, {.subresource = "eviction"}));
  CHECK((refusal.code == Errc::disruption_budget && refusal.http_status == 429));
  CHECK(eventually([] {
    return std::ranges::count(cluster().audit_log(), "pods/eviction",
                              &testkit::AuditEntry::resource) == 1;
  }));
}

}  // namespace
}  // namespace keelson::writes_test
