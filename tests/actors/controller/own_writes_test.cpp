#include "actors/reconcile/own_write.hpp"
#include "support/entries.hpp"
#include "support/rig.hpp"

namespace keelson::test {
namespace {

using Script = std::function<Task<std::string>(Context)>;

/// Runs `script` as one reconcile, over a cache that has synced and then hears nothing more.
std::string behind_the_server(Rig& rig, const ControllerOptions& options, const Script& script,
                              Watch watch = {}) {
  const Journal said;
  Manager manager = rig.manager();
  const Controller controller = manager.control_keys("script")
                                    .options(options)
                                    .reads<ConfigMap>(std::move(watch))
                                    .reconcile([&](Key, Context ctx) -> Task<Result<Next>> {
                                      said.add(co_await script(std::move(ctx)));
                                      co_return Next::idle();
                                    });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(rig.log.reaches("controller started"));
  rig.server.hold_watches();
  controller.wake({"", "once"});
  REQUIRE(eventually([&] { return said.size() == 1 || controller.status().errors > 0; }));
  CAPTURE(rig.log.lines());
  REQUIRE(said.size() == 1);
  return said.lines()[0];
}

/// "a=1 | a=1 b=1": what `find` says of "a", and what `list` says.
Task<std::string> cached_view(Context ctx) {
  const auto found = must(co_await ctx.find<ConfigMap>({"default", "a"}));
  std::string view = (found ? "a=" + found->data.at("value") : "none") + " |";
  const auto listed = must(co_await ctx.list<ConfigMap>());
  for (const auto& map : listed) view += ' ' + map->metadata.name + '=' + map->data.at("value");
  co_return view;
}

Patch new_value(const char* value) {
  return Patch::merge(JsonObject{{"data", JsonObject{{"value", value}}}});
}

TEST_CASE("a reconcile never reads state older than its own write", "[own-writes]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const bool feature = GENERATE(true, false);
  const auto check = [&](const char* wanted, const std::function<Task<void>(Client)>& write) {
    CHECK(behind_the_server(rig, {.cache_wait = 10ms, .read_own_writes = feature},
                            [&](Context ctx) -> Task<std::string> {
                              co_await write(ctx.client());
                              co_return co_await cached_view(ctx);
                            }) == (feature ? wanted : "a=1 | a=1"));
  };
  const Key key{"default", "a"};
  SECTION("a patch") {
    check("a=2 | a=2", [&](Client client) -> Task<void> {
      must(co_await client.patch<ConfigMap>(key, new_value("2")));
    });
  }
  SECTION("a create") {
    check("a=1 | a=1 b=1",
          [&](Client client) -> Task<void> { must(co_await client.create(a_map("b"))); });
  }
  SECTION("a delete") {
    check("none |",
          [&](Client client) -> Task<void> { must(co_await client.remove<ConfigMap>(key)); });
  }
  SECTION("a delete of many") {
    check("none |", [&](Client client) -> Task<void> {
      must(co_await client.remove_all(kind_of<ConfigMap>(), {.ns = "default"}));
    });
  }
  SECTION("a delete and a create") {
    check("a=3 | a=3", [&](Client client) -> Task<void> {
      must(co_await client.remove<ConfigMap>(key));
      must(co_await client.create(a_map("a", "3")));
    });
  }
  SECTION("a write whose reply was lost") {
    rig.server.lose_reply({.verb = "patch"});
    check("a=2 | a=2", [&](Client client) -> Task<void> {
      error_of(co_await client.patch<ConfigMap>(key, new_value("2")));
    });
  }
}

TEST_CASE("a write that takes an object out of the selector is still read back", "[own-writes]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const Script script = [&](Context ctx) -> Task<std::string> {
    must(co_await ctx.client().patch<ConfigMap>({"default", "a"},
                                                Patch::labels({{"hidden", "yes"}})));
    rig.server.release_watches();
    co_return co_await cached_view(ctx);
  };
  CHECK(behind_the_server(rig, {.cache_wait = 1h}, script, {.labels = "!hidden"}) == "a=1 |");
}

TEST_CASE("the next reconcile waits for the cache rather than ask the server", "[own-writes]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const bool feature = GENERATE(true, false);
  const Journal seen;
  Manager manager = rig.manager();
  manager.control<ConfigMap>("maps")
      .options({.cache_wait = 1h, .read_own_writes = feature})
      .reconcile([&](Ref<ConfigMap> map, Context ctx) -> Task<Result<Next>> {
        seen.add(map->data.at("value"));
        if (seen.size() > 1) co_return Next::idle();
        rig.server.hold_watches();
        must(co_await ctx.client().patch<ConfigMap>(map->key(), new_value("2")));
        co_return Next::after(0s);
      });
  const auto managing = rig.runner.start(manager.run());
  if (!feature) {
    CHECK(seen.reaches("1", 2));
    return;
  }
  REQUIRE(eventually([&] { return rig.server.count({.verb = "patch"}) == 1; }));
  CHECK(consistently([&] { return seen.size() == 1; }, 50ms));
  rig.server.release_watches();
  REQUIRE(seen.reaches("2"));
  CHECK(seen.count("1") == 1);
  CHECK(rig.server.count({.verb = "list"}) + rig.server.count({.verb = "get"}) == 0);
}

TEST_CASE("what a cache must show depends on the server's reply", "[own-writes]") {
  const auto stored = entry_with(R"("name":"a","uid":"u","resourceVersion":"9")");
  const auto reply = [](const std::string& more) {
    return R"({"metadata":{"uid":"u",)" + more + "}}";
  };
  const std::string deleting = R"("deletionTimestamp":"t","deletionGracePeriodSeconds":0,)";

  const auto changed = detail::after_change(reply(R"("resourceVersion":"10")"));
  CHECK_FALSE(changed.shown_by(stored.get(), 9));
  CHECK(changed.shown_by(nullptr, 11));
  CHECK(detail::after_change(reply(R"("resourceVersion":"9")")).shown_by(stored.get(), 0));

  const auto last_finalizer = detail::after_change(reply(deleting + R"("resourceVersion":"9")"));
  CHECK_FALSE(last_finalizer.shown_by(stored.get(), 9));
  CHECK(last_finalizer.shown_by(nullptr, 9));

  const auto held =
      detail::after_removal(reply(deleting + R"("finalizers":["x"],"resourceVersion":"10")"));
  CHECK(held.shown_by(stored.get(), 10));
  const auto removed =
      detail::after_removal(R"({"kind":"Status","metadata":{},"details":{"uid":"u"}})");
  CHECK_FALSE(removed.shown_by(stored.get(), 100));
  CHECK(removed.shown_by(entry_with(R"("name":"a","uid":"successor")").get(), 0));
  CHECK_FALSE(detail::after_change("garbled").shown_by(stored.get(), 100));
}

}  // namespace
}  // namespace keelson::test
