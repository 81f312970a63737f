#include <keelson/cache.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/text.hpp>
#include "e2e/protobuf/full_cluster.hpp"
#include "model/schema/api_schema.hpp"

#include <fmt/format.h>

#include <set>

namespace keelson::test {
namespace {

/// The server's own Leases and the like change meanwhile.
void keep_unchanged(std::vector<Object>& objects, const std::vector<Object>& others) {
  std::erase_if(objects, [&](const Object& one) {
    return std::ranges::none_of(others, [&](const Object& other) {
      return other.key() == one.key() && other.resource_version() == one.resource_version();
    });
  });
}

std::vector<std::string> texts_of(const std::vector<Object>& objects) {
  std::vector<std::string> texts;
  for (const Object& object : objects) texts.push_back(to_text(object.json));
  std::ranges::sort(texts);
  return texts;
}

TEST_CASE("every kind reads the same from protobuf as from the server's JSON", "[protobuf]") {
  const bool metadata_only = GENERATE(false, true);
  const testkit::Runner runner;
  const Metrics metrics;
  const Logger quiet{LogFormat::text, LogLevel::error};
  const auto connect = [&](bool protobuf) {
    return must(Client::create(runner.executor(), full_cluster().config(),
                               {.log = quiet, .metrics = metrics, .protobuf = protobuf}));
  };
  const Client binary = connect(true);
  const Client plain = connect(false);
  std::set<std::string> filled;
  std::set<std::string> empty;
  for (const detail::ApiKind& known : detail::api_kinds()) {
    const Kind kind{
        fmt::format("{}{}{}", known.group, known.group.empty() ? "" : "/", known.version),
        known.name};
    const auto resource = runner.run(plain.resolve(kind));
    // The server makes up a ComponentStatus by calling on the other programs of a control plane.
    if (resource.is(Errc::unknown_kind) || kind.name == "ComponentStatus") continue;
    INFO(kind.text() << ' ' << kind.version);
    Cache cache;
    const auto store = cache.watch(kind, {.metadata_only = metadata_only});
    const auto running = runner.start(cache.run(binary));
    must(runner.run(store.wait_for_sync()));
    std::vector<Object> cached;
    for (const Ref<Object>& object : must(store.list())) cached.push_back(*object);
    auto listed =
        must(runner.run(binary.list(kind, {.metadata_only = metadata_only, .page_size = 20})));
    auto wanted = must(runner.run(plain.list(kind, {.metadata_only = metadata_only})));
    (wanted.empty() ? empty : filled).insert(kind.name);
    for (auto* objects : {&listed, &cached}) keep_unchanged(wanted, *objects);
    for (auto* objects : {&listed, &cached}) keep_unchanged(*objects, wanted);

    CHECK(texts_of(listed) == texts_of(wanted));
    for (Object& object : wanted) object.json.at("metadata").as_object().erase("managedFields");
    CHECK(texts_of(cached) == texts_of(wanted));
  }
  CHECK(filled.size() >= 60);
  empty.erase("PodCertificateRequest");  // Only a node may file one.
  CHECK(empty.empty());
  CHECK_FALSE(contains(metrics.render(), "keelson_protobuf_fallback"));
}

/// Notes the type of each answer to a list, a watch or a patch.
struct Noting final : Transport {
  std::shared_ptr<Transport> inner;
  std::vector<std::string> types;
  void note(const HttpResponse& head) {
    types.emplace_back(find_header(head.headers, "Content-Type").value_or(""));
  }
  Task<Result<HttpResponse>> send(HttpRequest request) override {
    const bool patches = request.method == Method::patch;
    auto reply = co_await inner->send(std::move(request));
    if (reply && patches) note(*reply);
    co_return reply;
  }
  Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) override {
    auto stream = co_await inner->open(std::move(request));
    if (stream) note((*stream)->head());
    co_return stream;
  }
  std::shared_ptr<Transport> fork(std::size_t most) override { return inner->fork(most); }
  void set_max_connections(std::size_t /*most*/) override {}
};

TEST_CASE("a write whose reply is ignored gets it in protobuf", "[protobuf]") {
  const testkit::Runner runner;
  const auto transport = std::make_shared<Noting>();
  transport->inner = must(Transport::create(runner.executor(), full_cluster().config()));
  const Client client{transport};
  const Key key = must(runner.run(client.create(ConfigMap{.metadata = {.name = "replied"}}))).key();
  const Patch change = Patch::labels({{"a", "b"}});
  must(runner.run(client.patch<ConfigMap, Ignored>(key, change)));
  const Error stale =
      error_of(runner.run(client.patch<ConfigMap, Ignored>(key, change.if_version("1"))));
  const Error invalid =
      error_of(runner.run(client.patch<ConfigMap, Ignored>(key, Patch::labels({{"a", "?"}}))));
  CHECK(stale.code == Errc::conflict);
  CHECK(invalid.causes.at(0).field == "metadata.labels");
  CHECK(must(runner.run(client.patch<ConfigMap>(key, change))).metadata.label("a") == "b");
  const std::string type = "application/vnd.kubernetes.protobuf";
  CHECK(transport->types == std::vector<std::string>{type, type, type, "application/json"});
}

TEST_CASE("a reconcile reads its own write, though the reply was protobuf", "[protobuf]") {
  const testkit::Runner runner;
  full_cluster().apply(
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: own, labels: {own: x}}}");
  std::atomic<int> fresh = 0;
  std::atomic<bool> done = false;
  Manager manager{full_cluster().config()};
  manager.control<ConfigMap>("own", {.labels = "own"})
      .reconcile([&](Ref<ConfigMap> map, Context ctx) -> Task<Result<Next>> {
        for (int round = 0; round < 20 && !done; ++round) {
          const std::string value = std::to_string(round);
          const Patch change = Patch::labels({{"own", value}});
          const auto written = co_await ctx.client().patch<ConfigMap, Ignored>(map->key(), change);
          const auto seen = co_await ctx.find<ConfigMap>(map->key());
          if (written && seen && *seen && (*seen)->metadata.label("own") == value) ++fresh;
        }
        done = true;
        co_return Next::idle();
      });
  const auto running = runner.start(manager.run());
  REQUIRE(testkit::eventually([&] { return done.load(); }));
  CHECK(fresh == 20);
}

TEST_CASE("the real server answers in protobuf, refusals too", "[protobuf]") {
  const testkit::Runner runner;
  const auto transport = std::make_shared<Noting>();
  transport->inner = must(Transport::create(runner.executor(), full_cluster().config()));
  const Client client{transport};
  const Kind pods{"v1", "Pod"};
  const Error refusal = error_of(runner.run(client.list(pods, {.fields = "spec.nothing=1"})));
  CHECK(refusal.reason == "BadRequest");
  CHECK(refusal.message == "field label not supported: spec.nothing");
  CHECK(must(runner.run(client.list(pods))).size() == 1);
  Cache cache;
  const auto store = cache.watch(pods);
  const auto running = runner.start(cache.run(client));
  must(runner.run(store.wait_for_sync()));
  const std::string type = "application/vnd.kubernetes.protobuf";
  CHECK(transport->types == std::vector{type, type, type + ";stream=watch"});
}

TEST_CASE("keelson watch prints the same with protobuf as without", "[protobuf]") {
  const auto printed = [](std::vector<std::string> args) {
    args.insert(args.begin(),
                {keelson_program(), "watch", "-A", "--kubeconfig", full_cluster().kubeconfig()});
    const testkit::Process watch{{.args = std::move(args)}};
    REQUIRE(testkit::eventually([&] { return contains(watch.out(), "SYNCED"); }));
    return watch.terminate().out;
  };
  for (const char* resource : {"pods", "statefulsets", "secrets", "controllerrevisions"}) {
    const std::string output = printed({resource});
    CHECK(contains(output, "ADDED"));
    CHECK(output == printed({resource, "--no-protobuf"}));
  }
}

}  // namespace
}  // namespace keelson::test
