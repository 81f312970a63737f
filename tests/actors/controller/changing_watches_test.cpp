#include <keelson/predicate.hpp>
#include "support/rig.hpp"

namespace keelson::test::changing_watches {
namespace {

struct Monitor {
  static constexpr std::string_view api_version = "optional.example.com/v1", kind = "Monitor";
  ObjectMeta metadata;
};
BOOST_DESCRIBE_STRUCT(Monitor, (), (metadata))

std::vector<Key> wakes_a(const Entry& /*changed*/) { return {{"default", "a"}}; }

Secret a_secret(std::string name) {
  return {.metadata = {.name = std::move(name), .ns = "default"}};
}

TEST_CASE("an optional kind holds nothing up, and is followed as its CRD comes and goes") {
  Rig rig;
  const Journal seen;
  rig.server.put(a_map("a"));
  Manager manager = rig.manager();
  manager.control<ConfigMap>("maps")
      .watches<Monitor>(wakes_a, {.optional = true})
      .reconcile([&](Ref<ConfigMap>, Context ctx) -> Task<Result<Next>> {
        const auto monitors = co_await ctx.list<Monitor>();
        if (!monitors) co_return monitors.error();
        seen.add((ctx.serves<Monitor>() ? "served " : "absent ") +
                 std::to_string(monitors->size()));
        co_return Next::idle();
      });
  const auto running = rig.runner.start(manager.run());
  const auto last_is = [&](const std::string& line) {
    return eventually([&] { return seen.size() > 0 && seen.lines().back() == line; });
  };
  REQUIRE(last_is("absent 0"));
  CHECK(eventually([&] { return manager.status().ready(); }));

  for (int round = 0; round < 2; ++round) {
    rig.server.add_kind({.kind = kind_of<Monitor>(), .plural = "monitors", .namespaced = true});
    REQUIRE(last_is("served 0"));
    rig.server.put(Monitor{{.name = "m", .ns = "default"}});
    REQUIRE(last_is("served 1"));
    rig.server.remove_kind(kind_of<Monitor>());
    REQUIRE(last_is("absent 0"));
    CHECK(manager.status().ready());
  }
}

TEST_CASE("a loop's watch can be added and dropped while it runs") {
  Rig rig;
  const Journal seen;
  rig.server.put(a_map("a"));
  rig.server.put(a_secret("old"));
  Manager manager = rig.manager();
  const Controller loop = manager.control<ConfigMap>("maps").reconcile(
      [&](Ref<ConfigMap>, Context ctx) -> Task<Result<Next>> {
        const auto secrets = co_await ctx.list<Secret>();
        seen.add(secrets ? std::to_string(secrets->size()) + " secrets" : "no watch");
        co_return Next::idle();
      });
  const auto running = rig.runner.start(manager.run());
  REQUIRE(seen.reaches("no watch"));

  std::optional watch = loop.add_watch(kind_of<Secret>(), wakes_a);
  REQUIRE(seen.reaches("1 secrets"));
  rig.server.put(a_secret("new"));
  REQUIRE(seen.reaches("2 secrets"));
  CHECK(eventually([&] { return rig.server.open_watches() == 2; }));

  watch.reset();
  CHECK(eventually([&] { return rig.server.open_watches() == 1; }));
  const std::size_t runs = seen.size();
  rig.server.put(a_secret("late"));
  CHECK(consistently([&] { return seen.size() == runs; }, 100ms));
}

TEST_CASE("an added watch that is refused leaves the replica ready and its loop running") {
  Rig rig;
  const Journal seen;
  rig.server.fail({.resource = "secrets"}, 403, testkit::always);
  Manager manager = rig.manager();
  const Controller loop =
      manager.control<ConfigMap>("maps").reconcile([&](Key key, Context) -> Task<Result<Next>> {
        seen.add(key.name);
        co_return Next::idle();
      });
  const DynamicWatch watch = loop.add_owned(kind_of<Secret>());
  const auto running = rig.runner.start(manager.run());
  REQUIRE(eventually([&] { return rig.server.count({.resource = "secrets"}) > 4; }));
  rig.server.put(a_map("a"));
  CHECK(seen.reaches("a"));
  CHECK(manager.status().ready());
}

TEST_CASE("a cache's added watches are shared, and end with their last holder") {
  Rig rig;
  rig.server.put(a_secret("one"));
  const Cache cache;
  const auto running = rig.runner.start(cache.run(rig.client()));
  std::optional first = cache.add_watch(kind_of<Secret>());
  std::optional second = cache.add_watch(kind_of<Secret>());
  const Store<Secret> store = second->store<Secret>();
  must(rig.runner.run(store.wait_for_sync()));
  first.reset();
  rig.server.put(a_secret("two"));
  CHECK(eventually([&] { return store.status().objects == 2; }));
  CHECK(rig.server.open_watches() == 1);
  second.reset();
  CHECK(eventually([&] { return rig.server.open_watches() == 0 && store.status().objects == 0; }));
}

}  // namespace
}  // namespace keelson::test::changing_watches
