#include "actors/cache/cache_state.hpp"
#include "support/rig.hpp"

namespace keelson::test::subscribing {
namespace {

using detail::Notice;
using detail::Subscription;

TEST_CASE("an observer or listener that throws is logged, and harms nobody", "[subscription]") {
  Rig rig;
  rig.server.set_streaming_lists(
      GENERATE(testkit::StreamingLists::served, testkit::StreamingLists::refused));
  rig.server.put(a_map("a"));
  const Journal heard;
  const auto boom = [](const auto&...) { throw std::runtime_error{"boom"}; };
  Cache cache;
  const auto maps = cache.watch<ConfigMap>();
  const Subscription thrower{detail::CacheAccess::informer(maps), boom};
  maps.observe({.changed = boom, .synced = boom, .status = boom, .quiet = boom});
  maps.observe(
      {.changed = [&](const Change& change) { heard.add(std::string{change.latest().name()}); }});
  const auto running = rig.runner.start(cache.run(rig.client()));
  must(rig.runner.run(maps.wait_for_sync()));
  rig.server.put(a_map("b"));
  CHECK(heard.reaches("b"));
  CHECK(heard.lines() == Lines{"a", "b"});
  CHECK(rig.log.count("an observer threw") >= 6);
}

TEST_CASE("a listener hears what is there and then every change, whenever it joins",
          "[subscription]") {
  Rig rig;
  Cache cache{{.tuning = {.backoff = {1ms, 1ms}}}};
  const auto maps = cache.watch<ConfigMap>();
  const auto running = rig.runner.start(cache.run(rig.client()));
  std::atomic<int> gaps = 0;
  std::vector<Subscription> listeners;
  const Journal last;
  for (int round = 0; round < 40; ++round) {
    const bool relist = round % 4 == 0;
    if (relist) rig.server.hold_watches();
    for (int index = 0; index < 30; ++index)
      rig.server.put(a_map(std::to_string(index), std::to_string(round)));
    if (relist) rig.server.compact(), rig.server.drop_watches(), rig.server.release_watches();
    listeners.emplace_back(
        detail::CacheAccess::informer(maps),
        [&, known = std::map<Key, Ref<Entry>>{}](const Notice& notice) mutable {
          const Change& change = notice.change;
          if (std::exchange(known[change.after->key()], change.after) != change.before) ++gaps;
          if (change.after->name() == "last") last.add("last");
        });
  }
  listeners.erase(listeners.begin());
  rig.server.put(a_map("last"));
  CHECK(last.reaches("last", 39));
  listeners.clear();
  CHECK((gaps == 0 && last.size() == 39));
}

TEST_CASE("an informer runs for as long as it is held", "[subscription]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const Cache cache;
  const auto informer = detail::CacheAccess::state(cache).informer_for(kind_of<ConfigMap>(), {});
  std::optional<Subscription> first{informer};
  std::optional<Subscription> second{informer};
  const auto running = rig.runner.start(cache.run(rig.client()));
  must(rig.runner.run(informer->synced().wait()));
  first.reset();
  CHECK(consistently([&] { return rig.server.open_watches() == 1; }, 50ms));
  second.reset();
  CHECK(eventually([&] { return rig.server.open_watches() == 0; }));
  CHECK(informer->find("default", "a"));
}

TEST_CASE("a relist keeps the mark on an entry that has been read", "[subscription]") {
  Rig rig;
  rig.server.put(a_map("a"));
  Cache cache{{.tuning = brisk_tuning}};
  const auto maps = cache.watch<ConfigMap>();
  const Journal marks;
  const auto& informer = detail::CacheAccess::informer(maps);
  const Subscription listening{
      informer, [&](const Notice& notice) { marks.add(std::to_string(notice.read_by)); }};
  const auto running = rig.runner.start(cache.run(rig.client()));
  must(rig.runner.run(maps.wait_for_sync()));
  REQUIRE(informer->find("default", "a", 4));
  rig.server.compact();
  rig.server.drop_watches();
  REQUIRE(eventually([&] { return maps.status().relists == 1; }));
  rig.server.put(a_map("a", "2"));
  REQUIRE(eventually([&] { return marks.size() == 2; }));
  CHECK(marks.lines() == Lines{"0", "4"});
}

}  // namespace
}  // namespace keelson::test::subscribing
