#include "actors/cache/catch_up.hpp"
#include "actors/cache/cache_state.hpp"
#include "support/rig.hpp"

namespace keelson::test::catching_up {
namespace {

TEST_CASE("a table has caught up once it has the newest object and no extra one", "[catch-up]") {
  const detail::ListSummary list{.version = 100, .newest = 40, .objects = 3};
  CHECK(list.reached_by(40, 3));
  CHECK_FALSE(list.reached_by(39, 3));
  CHECK_FALSE(list.reached_by(99, 4));
  CHECK(list.reached_by(100, 4));
  CHECK_FALSE(detail::ListSummary{.version = 100, .newest = 40}.reached_by(99, 3));
  CHECK_FALSE(detail::ListSummary{.objects = 0}.reached_by(0, 0));
}

TEST_CASE("catching up asks the server for no more than it must", "[catch-up]") {
  Rig rig;
  for (const char* name : {"a", "b", "c"}) rig.server.put(a_map(name));
  rig.server.put(a_map("elsewhere", "1", "other"));
  const auto clock = std::make_shared<testkit::ManualClock>();
  Cache cache{{.namespaces = {"default", "empty"}, .tuning = {.page_size = 2}}};
  const auto maps = cache.watch<ConfigMap>();
  const detail::Moment before_the_list = detail::this_moment();
  const auto running = rig.runner.start(cache.run(rig.client({.clock = clock})));
  must(rig.runner.run(maps.wait_for_sync()));
  const auto catch_up = [&](detail::Moment since) {
    return rig.runner.start(detail::bring_up_to_date({detail::CacheAccess::informer(maps)}, since));
  };
  const auto lists = [&] {
    return rig.server.count({.verb = "list", .target_contains = "/default/"});
  };
  const auto waits = [&] { return eventually([&] { return clock->next_alarm() == 1s; }); };

  must(catch_up(before_the_list).join());
  CHECK(lists() == 0);

  rig.server.put(Secret{.metadata = {.name = "moves-the-version-on", .ns = "default"}});
  std::uint64_t relists = 0;
  SECTION("a busy kind shows it by its next change") {
    const auto catching = catch_up(detail::this_moment());
    REQUIRE(waits());
    rig.server.put(a_map("a", "2"));
    must(catching.join());
    CHECK(lists() == 1);
  }
  SECTION("a quiet one is compared, page by page") {
    const auto catching = catch_up(detail::this_moment());
    REQUIRE(waits());
    clock->advance(1s);
    must(catching.join());
    CHECK(lists() == 1 + 2);
  }
  SECTION("one that lags is waited for") {
    rig.server.hold_watches();
    rig.server.remove(kind_of<ConfigMap>(), {"default", "a"});
    const auto catching = catch_up(detail::this_moment());
    REQUIRE(waits());
    CHECK_FALSE(catching.done());
    rig.server.release_watches();
    must(catching.join());
    CHECK_FALSE(maps.entry({"default", "a"}));
  }
  SECTION("one that cannot be compared is listed again") {
    rig.server.fail({.verb = "list", .target_contains = "/default/"}, 406);
    must(catch_up(detail::this_moment()).join());
    relists = 1;
  }
  CHECK(eventually([&] { return maps.status().relists == relists; }));
}

TEST_CASE("a URL that is not found does not make a stale cache up to date", "[catch-up]") {
  Rig rig;
  const Kind thing{"example.com/v1", "Thing"};
  rig.server.add_kind({.kind = thing, .plural = "things", .namespaced = true});
  Cache cache{{.tuning = {.backoff = {10ms, 20ms}}}};
  const auto things = cache.watch(Kind{"example.com/*", "Thing"}, {.optional = GENERATE(0, 1) > 0});
  const auto running = rig.runner.start(cache.run(rig.client()));
  must(rig.runner.run(things.wait_for_sync()));

  rig.server.respond({.resource = "things"}, {.status = 404, .body = "404 page not found"},
                     testkit::always);
  rig.server.drop_watches();
  REQUIRE(eventually([&] { return things.status().phase == WatchPhase::absent; }));
  rig.server.put(must(parse_json(R"({"apiVersion": "example.com/v1", "kind": "Thing",
                                     "metadata": {"namespace": "default", "name": "new"}})")));
  const auto catching = rig.runner.start(
      detail::bring_up_to_date({detail::CacheAccess::informer(things)}, detail::this_moment()));
  CHECK(consistently([&] { return !catching.done(); }, 100ms));

  const bool goes = GENERATE(false, true);
  if (goes) rig.server.remove_kind(thing);
  rig.server.clear_faults();
  REQUIRE(eventually([&] { return catching.done(); }));
  CHECK((things.entry({"default", "new"}) == nullptr) == goes);
}

}  // namespace
}  // namespace keelson::test::catching_up
