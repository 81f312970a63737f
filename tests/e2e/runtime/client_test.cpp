#include <keelson/kinds/apps.hpp>
#include "support/cluster.hpp"
#include "support/rig.hpp"

namespace keelson::test {
namespace {

struct RealClient {
  testkit::Runner runner{2};
  Journal log;
  Client client =
      must(Client::create(runner.executor(), cluster().config(), {.log = log.logger()}));
  template <class T>
  T operator()(Task<Result<T>> call) const {
    return must(runner.run(std::move(call)));
  }
  template <class T>
  Errc failure(Task<Result<T>> call) const {
    return error_of(runner.run(std::move(call))).code;
  }
};

constexpr const char* web_deployment =
    R"({"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"},
  "spec":{"minReadySeconds":7,"selector":{"matchLabels":{"a":"b"}},"template":{"metadata":{"labels":{"a":"b"}},
  "spec":{"containers":[{"name":"one","image":"one:1","tty":true},{"name":"two","image":"two:1","stdin":true}]}}}})";

TEST_CASE("objects are created, read, changed in every way and deleted", "[client]") {
  const RealClient real;
  const Client& client = real.client;
  const Key key{"default", "crud"};
  ConfigMap map = real(client.create(a_map("crud", "1", "")));
  CHECK(map.key() == key);
  CHECK(real.failure(client.create(a_map("crud"))) == Errc::already_exists);

  map.data["value"] = "2";
  CHECK(real(client.update(map)).data.at("value") == "2");
  CHECK(real.failure(client.update(map)) == Errc::conflict);
  CHECK(real.failure(client.update(Object{to_json(map)})) == Errc::conflict);

  const Patch merge = Patch::merge(json(R"({"data":{"merge":"y","value":null}})"));
  const Patch operations =
      Patch::json(json(R"([{"op":"add","path":"/data/json","value":"y"}])").as_array());
  CHECK(real.failure(client.patch<ConfigMap>(
            key, merge.if_version(map.metadata.resource_version))) == Errc::conflict);
  CHECK(real.failure(client.patch<ConfigMap>(
            key, operations.if_version(map.metadata.resource_version))) == Errc::conflict);
  real(client.patch<ConfigMap>(key, merge));
  real(client.patch<ConfigMap>(key, operations));
  real(client.patch<ConfigMap>(key, Patch::strategic(json(R"({"data":{"strategic":"y"}})"))));
  const ConfigMap contested{.metadata = {.name = "crud"}, .data = {{"merge", "applied"}}};
  CHECK(real.failure(client.apply(contested, {.field_manager = "other", .force = false})) ==
        Errc::conflict);
  real(client.apply(contested, {.field_manager = "other"}));
  CHECK(real(client.get<ConfigMap>(key)).data ==
        StringMap{{"json", "y"}, {"merge", "applied"}, {"strategic", "y"}});

  CHECK(real.failure(client.remove<ConfigMap>(key, {.uid = "another"})) == Errc::conflict);
  real(client.remove(ref_of(map)));
  CHECK(real.failure(client.get<ConfigMap>(key)) == Errc::not_found);
  CHECK(real.failure(client.create(a_map("a", "1", "no-such-namespace"))) == Errc::not_found);
}

struct SlimContainer {
  std::string name;
  std::string image;
};
BOOST_DESCRIBE_STRUCT(SlimContainer, (), (name, image))
struct SlimPodSpec {
  std::vector<SlimContainer> containers;
};
BOOST_DESCRIBE_STRUCT(SlimPodSpec, (), (containers))
struct SlimTemplate {
  SlimPodSpec spec;
};
BOOST_DESCRIBE_STRUCT(SlimTemplate, (), (spec))
struct SlimSpec {
  SlimTemplate template_;
};
BOOST_DESCRIBE_STRUCT(SlimSpec, (), (template_))
struct SlimStatus {
  int collision_count = 0;
};
BOOST_DESCRIBE_STRUCT(SlimStatus, (), (collision_count))
struct SlimDeployment {
  static constexpr std::string_view api_version = "apps/*", kind = "Deployment";
  ObjectMeta metadata;
  SlimSpec spec;
  SlimStatus status;
};
BOOST_DESCRIBE_STRUCT(SlimDeployment, (), (metadata, spec, status))

TEST_CASE("a struct that names only some fields erases no others, and subresources work",
          "[client]") {
  const RealClient real;
  const Key key{"default", "web"};
  real(real.client.create(Object{json(web_deployment)}));
  real(real.client.patch<Deployment>(key, Patch::merge(json(R"({"status":{"replicas":4}})")),
                                     {.subresource = "status"}));
  Json scale = real(real.client.get(kind_of<Deployment>(), key, {.subresource = "scale"})).json;
  scale.at("spec").at("replicas") = 5;
  real(real.client.put(kind_of<Deployment>(), key, scale, {.subresource = "scale"}));

  auto slim = real(real.client.get<SlimDeployment>(key));
  auto& containers = slim.spec.template_.spec.containers;
  containers[1].image = "two:2";
  containers.erase(containers.begin());
  slim = real(real.client.update(slim));
  slim.status.collision_count = 9;
  real(real.client.update_status(slim));

  const Json stored = cluster().get({"deployment", "web"});
  CHECK(integer_at(stored, "/spec/minReadySeconds") == 7);
  CHECK(integer_at(stored, "/spec/replicas") == 5);
  CHECK(string_at(stored, "/spec/template/spec/containers/0/image") == "two:2");
  CHECK(stored.at_pointer("/spec/template/spec/containers/0/stdin") == true);
  CHECK(find_at(stored, "/spec/template/spec/containers/0/tty") == nullptr);
  CHECK(stored.at("status") == json(R"({"replicas":4,"collisionCount":9})"));
}

TEST_CASE("any legal name is escaped, and kubectl's spellings resolve", "[client]") {
  const RealClient real;
  const Kind role{"rbac.authorization.k8s.io/v1", "ClusterRole"};
  const std::string name = "a b?c#d:é+&=";
  real(real.client.create(Object{{{"apiVersion", role.api_version()},
                                  {"kind", role.name},
                                  {"metadata", JsonObject{{"name", name}}}}}));
  CHECK(real(real.client.get(role, {"ignored", name})).key() == Key{"", name});
  for (const char* spelling :
       {"deploy", "Deployment", "deployments.apps", "deployments.v1.apps", "DEPLOYMENT.app"}) {
    CHECK(real(real.client.resolve_name(spelling))->kind == kind_of<Deployment>());
  }
  CHECK(real(real.client.resolve_name("events"))->kind.group.empty());
  CHECK(real.failure(real.client.get(Kind{"nowhere.example.com/v1", "Thing"}, {"", "a"})) ==
        Errc::unknown_kind);
  CHECK(contains(real(real.client.request({.target = "/version"})), "gitVersion"));
}

TEST_CASE("large lists come in compressed pages, with selectors or as metadata", "[client]") {
  const RealClient real;
  for (int index = 0; index < 5; ++index) {
    ConfigMap map = a_map("big-" + std::to_string(index), std::string(200'000, 'x'));
    map.metadata.labels = {{"example.com/size", "big"}};
    real(real.client.create(map));
  }
  ListOptions big{.ns = "default", .labels = "example.com/size in (big,huge)", .page_size = 2};
  const auto maps = real(real.client.list<ConfigMap>(big));
  REQUIRE(maps.size() == 5);
  CHECK(maps.back().data.at("value").size() == 200'000);
  const auto names = real(real.client.list(
      kind_of<ConfigMap>(), {.fields = "metadata.name=big-3", .metadata_only = true}));
  REQUIRE(names.size() == 1);
  CHECK((names[0].kind() == kind_of<ConfigMap>() && find_at(names[0].json, "/data") == nullptr));
  real(real.client.remove_all(kind_of<ConfigMap>(), big));
  CHECK(real(real.client.list<ConfigMap>(big)).empty());
}

TEST_CASE("an unknown field is a warning, or an error if strict", "[client]") {
  const RealClient real;
  const Object odd{
      json(R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"odd"},"novel":1})")};
  CHECK(real.failure(real.client.create(odd, {.strict = true})) == Errc::invalid);
  real(real.client.create(odd));
  CHECK(real.log.count(R"(unknown field "novel")") == 1);
}

TEST_CASE("a dry run changes nothing and logs each write, with a Secret's data hidden",
          "[client]") {
  const RealClient real;
  Secret secret = real(
      real.client.create(Secret{.metadata = {.name = "dry"}, .string_data = {{"key", "hunter1"}}}));
  const Json before = cluster().get({"secrets"});
  const Client dry = must(Client::create(real.runner.executor(), cluster().config(),
                                         {.dry_run = true, .log = real.log.logger()}));
  secret.data["key"] = Bytes{"hunter2"};
  real(dry.update(secret));
  real(dry.apply(Secret{.metadata = {.name = "dry-new"}, .string_data = {{"key", "hunter3"}}}));
  real(dry.patch<Secret>(secret.key(), Patch::labels({{"a", "b"}})));
  real(dry.remove(ref_of(secret)));
  real(dry.remove_all(kind_of<Secret>(), {.ns = "default"}));
  real(
      dry.request({.method = Method::delete_, .target = "/api/v1/namespaces/default/secrets/dry"}));
  CHECK(cluster().get({"secrets"}) == before);
  CHECK(real.log.count("dry run") == 6);
  CHECK(real.log.count("~ /data/key: (hidden) -> (hidden)") == 1);
  CHECK(real.log.count(R"(+ /metadata/labels/a: "b")") == 1);
  CHECK(real.log.count("hunter") + real.log.count("aHVudGVy") == 0);
}

TEST_CASE("a cache syncs by a streaming list where the server can stream", "[cache]") {
  const testkit::Runner runner;
  const testkit::ControlPlane streaming{{.flags = {"--watch-cache=false"}, .audit = true}};
  const Client client = must(Client::create(runner.executor(), streaming.config()));
  must(runner.run(client.create(a_map("listed"))));
  Cache cache;
  const auto whole = cache.watch<ConfigMap>({.namespaces = {"default"}});
  const auto slim =
      cache.watch<ConfigMap>({.fields = "metadata.name=watched", .metadata_only = true});
  const auto running = runner.start(cache.run(client));
  must(runner.run(whole.wait_for_sync()));
  CHECK(must(whole.find({"default", "listed"}))->data.at("value") == "1");
  must(runner.run(client.create(a_map("watched"))));
  REQUIRE(eventually([&] { return whole.status().objects == 2 && slim.status().objects == 1; }));
  CHECK(must(slim.find({"default", "watched"}))->data.empty());
  CHECK(std::ranges::none_of(streaming.audit_log(), [](const testkit::AuditEntry& entry) {
    return entry.resource == "configmaps" && entry.verb == "list";
  }));
}

}  // namespace
}  // namespace keelson::test
