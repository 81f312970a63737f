#include "support/rig.hpp"

#include <fmt/format.h>

namespace keelson::test::namespace_selector {
namespace {

struct Selecting : Rig {
  Selecting() {
    for (const std::string ns : {"in", "out"}) server.put(a_map("of-" + ns, "1", ns));
    label("in", "a");
    label("out", "b");
  }
  void label(const std::string& ns, const std::string& team) {
    server.put(Namespace{.metadata = {.name = ns, .labels = {{"team", team}}}});
  }
  Controller add_loop(Manager& to) const {
    return to.control<ConfigMap>("maps").sharded().reads<Node>().reconcile(
        [this](Key key, Context ctx) -> Task<Result<Next>> {
          const auto map = co_await ctx.find<ConfigMap>(key);
          if (!map) co_return map.error();
          seen.add(key.name + '=' + (*map ? (*map)->data.at("value") : "none"));
          co_return Next::idle();
        });
  }
  Journal seen;
};

TEST_CASE_METHOD(Selecting, "namespaces join and leave, and leaving is no deletion", "[selector]") {
  ManagerOptions options{.namespace_selector = "team=a"};
  const int sharing = GENERATE(0, 1, 2);
  if (sharing > 0) options.election = ElectionOptions{.retry_period = 50ms, .shards = 2};
  if (sharing > 1) options.election->shard_by = ShardBy::ns;
  Manager selecting = manager(options);
  const Controller loop = add_loop(selecting);
  const auto running = runner.start(selecting.run());
  REQUIRE(seen.reaches("of-in=1"));
  CHECK(seen.count("of-out") == 0);

  label("out", "a");
  REQUIRE(seen.reaches("of-out=1"));
  label("in", "b");
  REQUIRE(eventually([&] { return loop.status().cached_objects == 1; }));
  server.put(a_map("of-in", "2", "in"));
  loop.wake({"in", "of-in"});
  server.put(a_map("of-out", "2", "out"));
  REQUIRE(seen.reaches("of-out=2"));
  CHECK(seen.count("of-in=2") + seen.count("none") == 0);

  label("in", "a");
  CHECK(seen.reaches("of-in=2"));
  CHECK(selecting.status().ready());
}

TEST_CASE_METHOD(Selecting, "with no namespace selected it is ready, and has cluster-scoped kinds",
                 "[selector]") {
  server.put(Node{.metadata = {.name = "node"}});
  Manager selecting = manager({.namespace_selector = "team=c"});
  const Controller loop = add_loop(selecting);
  const auto running = runner.start(selecting.run());
  REQUIRE(
      eventually([&] { return selecting.status().ready() && loop.status().cached_objects == 1; }));
  label("in", "c");
  REQUIRE(seen.reaches("of-in=1"));
  CHECK(eventually([&] { return server.open_watches() == 3; }));
  server.remove(kind_of<Namespace>(), {"", "in"});
  CHECK(eventually([&] { return server.open_watches() == 2; }));
}

TEST_CASE_METHOD(Selecting, "a selected namespace that is forbidden holds up no other",
                 "[selector]") {
  label("out", "a");
  server.fail({.target_contains = "/namespaces/out/"}, 403, testkit::always);
  Manager selecting = manager({.namespace_selector = "team=a"});
  add_loop(selecting);
  const auto running = runner.start(selecting.run());
  REQUIRE(seen.reaches("of-in=1"));
  CHECK(selecting.status().ready());
  server.clear_faults();
  CHECK(seen.reaches("of-out=1"));
}

TEST_CASE_METHOD(Selecting, "a list keeps to the selection, and a named namespace is asked for",
                 "[selector]") {
  label("unnamed", "a");
  server.put(a_map("of-unnamed", "1", "unnamed"));
  Manager selecting = manager({.namespaces = {"in", "out"}, .namespace_selector = "team=a"});
  selecting.control<ConfigMap>("maps").reconcile(
      [this](Ref<ConfigMap>, Context ctx) -> Task<Result<Next>> {
        const auto all = must(co_await ctx.list<ConfigMap>());
        const auto outside = must(co_await ctx.find<ConfigMap>({"out", "of-out"}));
        seen.add(fmt::format("{} {}", all.size(), !!outside));
        co_return Next::idle();
      });
  const auto running = runner.start(selecting.run());
  REQUIRE(eventually([&] { return seen.size() > 0; }));
  CHECK(seen.lines() == Lines{"1 true"});
}

TEST_CASE_METHOD(Selecting, "a selector that does not parse stops the start", "[selector]") {
  const Error error = error_of(runner.run(manager({.namespace_selector = "team in a"}).run()));
  CHECK(error.code == Errc::bad_input);
  CHECK(contains(error.text(), "the namespace selector"));
}

TEST_CASE("the watches of many namespaces start at a bounded rate", "[selector]") {
  Rig rig;
  Cache cache{{.namespaces = {"a", "b", "c", "d"},
               .tuning = {.start_rate = {.per_second = 0.001, .burst = 3}}}};
  std::ignore = cache.watch<ConfigMap>();
  const auto running = rig.runner.start(cache.run(rig.client()));
  REQUIRE(eventually([&] { return rig.server.open_watches() == 3; }));
  CHECK(consistently([&] { return rig.server.open_watches() == 3; }, 100ms));
}

TEST_CASE("a slow server is sent few watches of a kind, and other kinds go on", "[selector]") {
  Rig rig;
  const testkit::RequestMatch of_maps{.verb = "watch", .resource = "configmaps"};
  const Gate answers = rig.server.hang(of_maps, 12);
  Cache cache{{.namespaces = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}}};
  std::ignore = cache.watch<ConfigMap>();
  std::ignore = cache.watch<Secret>();
  const auto running = rig.runner.start(cache.run(rig.client()));
  REQUIRE(eventually([&] { return rig.server.open_watches() == 12; }));
  REQUIRE(eventually([&] { return rig.server.count(of_maps) == 8; }));
  CHECK(consistently([&] { return rig.server.count(of_maps) == 8; }, 100ms));
  answers.open();
  CHECK(eventually([&] { return rig.server.open_watches() == 24; }));
}

}  // namespace
}  // namespace keelson::test::namespace_selector
