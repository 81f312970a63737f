#include <keelson/kinds/core.hpp>

#include "loops/node_annotator/annotator.hpp"
#include "loops/node_syncer/syncer.hpp"
#include "loops/overrides/history.hpp"
#include "loops/overrides/loop.hpp"
#include "loops/service_account_verifier/verifier.hpp"
#include "simulation/network.hpp"
#include "simulation/workload.hpp"
#include "support/check.hpp"

/// \file
/// Orders of events that once broke a rule, played by hand. A seed would not keep them, since any
/// change to the code shifts what it does.

namespace keelson::simulation {
namespace {

namespace overrides = loops::overrides;

struct Script {
  Script() = default;
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script() { stop(); }

  void start(const std::function<void(const Host&)>& install) {
    const auto peer = std::make_shared<Peer>(Peer{.name = "manager", .wrote = after_write});
    const auto transport = connect_peer(world, peer);
    const Logger log{LogFormat::text, LogLevel::off};
    manager.emplace(direct ? world.server.transport() : transport,
                    ManagerOptions{.log = log, .clock = world.clock()});
    install({.manager = *manager,
             .environment = {.log = log, .clock = world.clock(), .transport = transport}});
    running = {};
    running.spawn(world.executor(), manager->run());
    world.run_for(5s);
  }
  void stop() {
    running.cancel();
    world.run_for(1min);
  }

  void relist() {
    world.server.compact();
    world.server.drop_watches();
    world.server.release_watches();
  }

  World world{Plan{}};
  std::function<void(const Write&)> after_write = [](const Write&) {};
  bool direct = false;  ///< The API server answers in no time, and `after_write` is not told.
  std::optional<Manager> manager;
  TaskGroup running;
};

struct OverrideScript : Script {
  OverrideScript() {
    world.serve(kind, true);
    world.serve(snapshots, true);
    world.create(kind, key, {{"/spec/placement/name", "x"}});
  }
  static void install(const Host& host) {
    overrides::add_loop(host.manager, overrides::Scope::namespaced, {}, {});
  }
  [[nodiscard]] bool is_latest(const char* name) const {
    const Json snapshot = world.server.get(snapshots, {key.ns, name});
    return string_at(snapshot, label_at(overrides::latest_label)) == "true" &&
           string_at(snapshot, label_at(overrides::parent_label)) == key.name;
  }

  Kind kind{"placement.kubernetes-fleet.io/v1alpha1", "ResourceOverride"};
  Kind snapshots = overrides::snapshot_kind(kind);
  Key key{"team", "r"};
};

TEST_CASE_METHOD(Script, "a write is made again if the loop hears of neither it nor its undoing",
                 "[findings]") {
  const Key key{"team", "a"};
  const bool merged = GENERATE(true, false);
  world.create(kind_of<ConfigMap>(), key);
  world.server.hold_watches();
  direct = true;  // So the watch hands over all that it held in one piece.
  start([](const Host& host) {
    host.manager.control<ConfigMap>("labeller")
        .when(labels_changed())
        .reconcile([](Ref<ConfigMap> map, Context ctx) -> Task<Result<Next>> {
          if (map->metadata.labels.empty()) {
            const Patch label = Patch::labels({{"seen", "yes"}});
            test::must(co_await ctx.client().patch<ConfigMap>(map->key(), label));
          }
          co_return Next::idle();
        });
  });
  const auto labelled = [&] {
    world.run_for(10s);
    return !world.find(kind_of<ConfigMap>(), key)->metadata()->labels.empty();
  };
  REQUIRE(labelled());
  world.change(kind_of<ConfigMap>(), key, {{"/metadata/labels", nullptr}});
  merged ? world.server.release_watches() : relist();
  CHECK(labelled());
}

TEST_CASE_METHOD(Script, "a key is woken if its watch skips a version that it read from the server",
                 "[findings]") {
  const Kind kind = kind_of<ConfigMap>();
  const Key key{"n", "a"};
  start([](const Host& host) {
    host.manager.control<ConfigMap>("labels")
        .when(labels_changed())
        .reconcile([](Key woken, Context ctx) -> Task<Result<Next>> {
          const auto map = co_await ctx.find<ConfigMap>(woken);
          if (!map) co_return map.error();
          if (!*map || !(*map)->metadata.label("asked") || (*map)->metadata.label("done"))
            co_return Next::idle();
          const auto written =
              co_await ctx.client().patch<ConfigMap>(woken, Patch::labels({{"done", "yes"}}));
          if (!written) co_return written.error();
          co_return Next::idle();
        });
  });
  // The loop learns that its write landed only by asking.
  world.server.lose_reply({.verb = "patch"});
  world.server.set_latency(1s);
  world.create(kind, key, {{label_at("asked"), "yes"}});
  world.run_for(500ms);
  world.server.hold_watches();
  world.run_for(10s);
  REQUIRE(world.find(kind, key)->metadata()->label("done"));
  world.change(kind, key, {{label_at("done"), nullptr}});
  relist();
  world.run_for(1min);
  CHECK(world.find(kind, key)->metadata()->label("done"));
}

TEST_CASE_METHOD(Script, "a deletion is made again if a restore undoes it unheard", "[findings]") {
  const Key key{"team", "a"};
  world.create(kind_of<ConfigMap>(), key);
  const std::uint64_t backup = world.server.resource_version();
  world.server.hold_watches();
  start([](const Host& host) {
    host.manager.control<ConfigMap>("remover").reconcile(
        [](Ref<ConfigMap> map, Context ctx) -> Task<Result<Next>> {
          const auto removed = co_await ctx.client().remove(ref_of(*map));
          if (!removed) co_return removed.error();
          co_return Next::idle();
        });
  });
  REQUIRE_FALSE(world.find(kind_of<ConfigMap>(), key));
  world.server.roll_back(backup);
  world.server.release_watches();
  REQUIRE(world.find(kind_of<ConfigMap>(), key));
  world.run_for(1min);
  CHECK_FALSE(world.find(kind_of<ConfigMap>(), key));
}

TEST_CASE_METHOD(OverrideScript, "a child that came and went between two lists is made again",
                 "[findings]") {
  world.change(
      kind, key,
      {{"/metadata/finalizers", to_json(std::vector<std::string>{overrides::cleanup_finalizer})}});
  world.server.hold_watches();
  start(install);
  REQUIRE(is_latest("r-0"));
  world.remove(snapshots, {key.ns, "r-0"});
  relist();
  world.run_for(10s);
  CHECK(is_latest("r-0"));
}

TEST_CASE_METHOD(OverrideScript, "a snapshot that gets its parent label back is no second latest",
                 "[findings]") {
  int most_latest = 0;
  after_write = [&](const Write&) {
    most_latest = std::max(most_latest, int{is_latest("r-0")} + int{is_latest("r-1")});
  };
  start(install);
  world.change(kind, key, {{"/spec/placement/name", "y"}});
  world.run_for(5s);
  stop();
  // As a pass leaves it that could not see r-1, and whose spec had gone back.
  world.change(snapshots, {key.ns, "r-1"}, {{label_at(overrides::parent_label), nullptr}});
  world.change(snapshots, {key.ns, "r-0"}, {{label_at(overrides::latest_label), "true"}});
  start(install);
  CHECK(is_latest("r-1"));
  CHECK(most_latest == 1);
}

TEST_CASE_METHOD(Script, "a Node replaced during the call to Compute never gets the old VM's id",
                 "[findings]") {
  const Key key{"", "vm"};
  const Field provider{"/spec/providerID", "gce://p/z/vm"};
  int id = 0;
  world.fakes["/compute/"] = [&](std::string_view, const Json&) {
    if (++id == 1) {
      world.remove(kind_of<Node>(), key);
      world.create(kind_of<Node>(), key, {provider});
    }
    return Answer{.body = JsonObject{{"id", std::to_string(id)}}};
  };
  world.create(kind_of<Node>(), key, {provider});
  direct = true;  // So the cache is quicker than Compute.
  start([](const Host& host) { loops::annotator::install(host.manager, {}, host.compute()); });
  const Object node = *world.find(kind_of<Node>(), key);
  CHECK(string_at(node.json, annotation_at(cloud::instance_id_annotation)) == "2");
  CHECK(world.server.resource_version() == 1 + 4);  // Made, deleted, made, and annotated once.
}

TEST_CASE_METHOD(Script, "a group that lists a version that has gone empties no cache",
                 "[findings]") {
  const Kind old_kind{"example.com/v1alpha1", "Thing"};
  const Kind new_kind{"example.com/v1beta1", "Thing"};
  world.serve(old_kind, true);
  world.create(old_kind, {"team", "a"}, {});
  std::optional<Store<Object>> things;
  start([&](const Host& host) { things = host.manager.watch(Kind{"example.com/*", "Thing"}); });
  REQUIRE(test::must(things.value().entries()).size() == 1);

  world.fakes["/apis/example.com"] = [](std::string_view path, const Json&) {
    if (path != "/apis/example.com") return Answer{.status = 404};
    return Answer{.body = parse_json(R"({"kind":"APIGroup","name":"example.com",
        "versions":[{"groupVersion":"example.com/v1alpha1","version":"v1alpha1"}]})")
                              .value()};
  };
  world.serve(new_kind, true);
  world.server.remove_version(old_kind);
  world.run_for(1min);
  CHECK(test::must(things.value().entries()).size() == 1);

  world.fakes.clear();
  world.create(new_kind, {"team", "b"}, {});
  world.run_for(5min);
  CHECK(test::must(things.value().entries()).size() == 2);
}

TEST_CASE_METHOD(Script, "a node whose set emptied while no process ran is sent the empty set",
                 "[findings]") {
  using Sets = std::vector<std::string>;
  Sets sent;
  world.fakes["/sync"] = [&](std::string_view, const Json& body) {
    sent.push_back(to_text(body.at("gsaEmails")));
    return Answer{};
  };
  world.fakes["/authorize"] = [](std::string_view, const Json& body) {
    return Answer{.body = JsonObject{{"permittedMappings", body.at("requestedMappings")}}};
  };
  const auto install = [](const Host& host) {
    const auto syncer = loops::syncer::install(host.manager, {}, host.webhook("/sync"), {});
    loops::verifier::install(
        host.manager, {},
        {.authorizer = host.webhook("/authorize"), .recheck = 1h, .listeners = {syncer.inbox}});
  };
  world.create(kind_of<Node>(), {"", "n"}, {{"/spec/providerID", "gce://p/z/n"}});
  world.create(kind_of<ServiceAccount>(), {"team", "web"},
               {{annotation_at("iam.gke.io/gcp-service-account"), "g@p"}});
  start(install);
  world.run_for(1min);
  CHECK(sent.empty());
  world.create(kind_of<Pod>(), {"team", "a"},
               {{"/spec/nodeName", "n"}, {"/spec/serviceAccountName", "web"}});
  world.run_for(1min);
  stop();
  world.remove(kind_of<Pod>(), {"team", "a"});

  Duration wait = 10s;
  SECTION("soon, where pairs have been published") {}
  SECTION("otherwise at the first resend") {
    world.remove(kind_of<ConfigMap>(), {"kube-system", "verified-ksa-to-gsa"});
    wait = 30min;
  }
  start(install);
  CHECK(sent == Sets{R"(["g@p"])"});
  world.run_for(wait);
  CHECK(sent == Sets{R"(["g@p"])", "[]"});
  world.run_for(1h);
  CHECK(sent.size() == 2);
}

}  // namespace
}  // namespace keelson::simulation
