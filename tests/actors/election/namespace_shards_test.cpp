#include <keelson/kinds/coordination.hpp>
#include "actors/election/shard_names.hpp"
#include "support/rig.hpp"

#include <fmt/format.h>

namespace keelson::test::namespace_shards {
namespace {

std::string namespace_in(std::size_t shard) {
  std::size_t number = 0;
  while (shard_of_namespace(fmt::format("ns-{}", number), 2) != shard) ++number;
  return fmt::format("ns-{}", number);
}

/// One replica of two shards. It always holds `near`, and holds `far` unless another has a seat.
struct Divided {
  Divided() {
    server.put(a_map("a", "1", near));
    server.put(a_map("b", "1", far));
  }

  [[nodiscard]] Manager make_manager(std::size_t most_held = max_shards) const {
    return Manager{server.transport(),
                   {.namespaces = named ? Lines{near, far} : Lines{},
                    .election = ElectionOptions{.identity = "a",
                                                .lease_duration = 2min,
                                                .renew_deadline = 1min,
                                                .retry_period = 50ms,
                                                .shards = 2,
                                                .shard_by = ShardBy::ns,
                                                .max_held_shards = most_held},
                    .watch_tuning = brisk_tuning,
                    .log = log.logger()}};
  }

  /// It notes each key with its value.
  ControllerBuilder<ConfigMap> maps() { return manager.control<ConfigMap>("maps").sharded(); }
  Task<Result<Next>> note(Key key, Context ctx) const {
    const auto map = co_await ctx.find<ConfigMap>(key);
    if (!map) co_return map.error();
    seen.add(key.name + '=' + (*map ? (*map)->data.at("value") : "none"));
    co_return Next::idle();
  }
  [[nodiscard]] Reconciler noting() const { return std::bind_front(&Divided::note, this); }

  void seat_another() {
    server.put(Lease{.metadata = {.name = other_seat.name,
                                  .ns = other_seat.ns,
                                  .labels = {{detail::election_label, "keelson"}}},
                     .spec = {.holder_identity = "other", .lease_duration_seconds = 3600}});
  }
  void unseat_it() { server.remove(kind_of<Lease>(), other_seat); }
  [[nodiscard]] bool caches(std::size_t objects) const {
    return eventually([&] { return manager.status().watches.at(0).objects == objects; });
  }

  const bool protobuf = GENERATE(false, true);
  const bool named = GENERATE(false, true);
  const std::string near = namespace_in(0);
  const std::string far = namespace_in(1);
  const Key other_seat{"default",
                       fmt::format("keelson-replica-{}", 1 - shard_of({.name = "a"}, 2))};
  testkit::Runner runner{2};
  testkit::SimulatedServer server{{.protobuf = protobuf}};
  Journal log;
  Journal seen;
  Manager manager = make_manager();
};

TEST_CASE("numbered namespaces spread evenly, and their shards never change", "[shards]") {
  const auto spread = [](std::string_view form, std::size_t count, std::size_t step,
                         std::size_t shards) {
    std::vector<std::size_t> sizes(shards);
    for (std::size_t number = 0; number < count; ++number)
      ++sizes[shard_of_namespace(fmt::format(fmt::runtime(form), number * step), shards)];
    const auto [least, most] = std::ranges::minmax(sizes);
    return most - least;
  };
  for (const char* form : {"tenant-{}", "ns-{:04}", "team-{}-prod", "{}", "k8s-{}"}) {
    for (std::size_t shards = 2; shards <= max_shards; ++shards) {
      CAPTURE(form, shards);
      CHECK(spread(form, 60, 1, shards) <= 1);
    }
    CHECK(spread(form, 12'000, 12, 12) < 200);
  }
  CHECK(shard_of_namespace("default", 12) == 4);
  CHECK(shard_of_namespace("tenant-17", 12) == 5);
  CHECK(shard_of_namespace("x-123456789012345678901234567890", 12) < 12);
}

TEST_CASE_METHOD(Divided, "a lost shard is forgotten, and listed when it is gained", "[shards]") {
  maps().reconcile(noting());
  const auto running = runner.start(manager.run());
  REQUIRE((seen.reaches("a=1") && seen.reaches("b=1")));
  CHECK(contains(manager.options().metrics.render(),
                 R"(keelson_shard_objects{name="keelson",shard="1"} 1)"));

  seat_another();
  REQUIRE(caches(1));
  server.put(a_map("b", "2", far));
  server.put(a_map("a", "2", near));
  REQUIRE(seen.reaches("a=2"));
  CHECK(caches(1));
  CHECK(seen.count("b=") == 1);

  // The shard that stays put goes on meanwhile, and nothing of the other runs early.
  const Gate answer = server.hang({.verb = "list", .resource = "configmaps"});
  server.clear_requests();
  unseat_it();
  REQUIRE(
      eventually([&] { return server.count({.verb = "list", .resource = "configmaps"}) == 1; }));
  server.put(a_map("b", "3", far));
  server.put(a_map("a", "3", near));
  REQUIRE(seen.reaches("a=3"));
  CHECK(seen.count("b=") == 1);
  answer.open();
  CHECK(seen.reaches("b=3"));
  server.remove(kind_of<ConfigMap>(), {far, "b"});
  CHECK(seen.reaches("b=none"));
  CHECK(seen.count("b=2") == 0);
  CHECK(manager.status().watches.at(0).relists == 0);
}

TEST_CASE_METHOD(Divided, "a watch that lags a gained shard's list does not take it back in time",
                 "[shards]") {
  seat_another();
  maps().reconcile(noting());
  const auto running = runner.start(manager.run());
  REQUIRE(seen.reaches("a=1"));
  server.hold_watches();
  server.put(a_map("passing", "1", far));
  server.remove(kind_of<ConfigMap>(), {far, "passing"});
  server.remove(kind_of<ConfigMap>(), {far, "b"});
  server.put(a_map("b", "2", far));
  unseat_it();
  REQUIRE(seen.reaches("b=2"));
  server.release_watches();
  server.put(a_map("last", "1", far));
  REQUIRE(seen.reaches("last=1"));
  CHECK(seen.count("passing") + seen.count("none") == 0);
  CHECK(caches(3));
}

TEST_CASE_METHOD(Divided, "a gained shard whose list fails comes with a whole one", "[shards]") {
  seat_another();
  maps().reconcile(noting());
  const auto running = runner.start(manager.run());
  REQUIRE(seen.reaches("a=1"));
  server.fail({.verb = "list", .resource = "configmaps"}, 500);
  unseat_it();
  CHECK(seen.reaches("b=1"));
  CHECK(log.count("listing everything again") == 1);
}

TEST_CASE_METHOD(Divided, "a read outside the replica's share asks the server", "[shards]") {
  seat_another();
  maps().reconcile([this](Ref<ConfigMap> own, Context ctx) -> Task<Result<Next>> {
    const Client client = ctx.client();
    std::ignore = co_await client.apply(a_map("written", "1", far));
    const std::size_t asked = server.count({.verb = "list", .resource = "configmaps"});
    const bool cached = must(co_await ctx.find<ConfigMap>(own->key())) &&
                        server.count({.verb = "list", .resource = "configmaps"}) == asked;
    const auto found = must(co_await ctx.find<ConfigMap>({far, "b"}));
    const auto absent = must(co_await ctx.find<ConfigMap>({far, "absent"}));
    const auto there = must(co_await ctx.list<ConfigMap>({.ns = far}));
    const auto everywhere = must(co_await ctx.list<ConfigMap>());
    seen.add(
        fmt::format("{} {} {} {} {}", cached, !!found, !!absent, there.size(), everywhere.size()));
    co_return Next::idle();
  });
  const auto running = runner.start(manager.run());
  REQUIRE(eventually([&] { return seen.size() > 0; }));
  CHECK(seen.lines().front() == "true true false 2 3");
  CHECK(caches(1));
}

TEST_CASE_METHOD(Divided, "a mapper hears of other shards, unless its watch says not", "[shards]") {
  const bool local = GENERATE(false, true);
  const auto put_secret = [&](const std::string& name, const std::string& ns) {
    server.put(Secret{.metadata = {.name = name, .ns = ns}});
  };
  seat_another();
  const auto mapper = [this](const Entry& secret) {
    return std::vector<Key>{{near, std::string{secret.name()}}};
  };
  maps().watches<Secret>(mapper, {.shard_local = local}).reconcile(noting());
  const auto running = runner.start(manager.run());
  REQUIRE(seen.reaches("a=1"));
  put_secret("foreign", far);
  put_secret("own", near);
  REQUIRE(seen.reaches("own="));
  CHECK((local ? seen.count("foreign=") == 0 : seen.reaches("foreign=")));
  CHECK(manager.status().watches.at(1).objects == 1);
  if (local) return;

  // There is no telling what a new list skipped in other shards, so every key runs.
  const std::size_t runs = seen.count("a=1");
  server.hold_watches();
  put_secret("a", far);
  server.compact();
  server.drop_watches();
  server.release_watches();
  CHECK(seen.reaches("a=1", runs + 1));
}

TEST_CASE_METHOD(Divided, "what a store or the leader's loop needs stays whole", "[shards]") {
  seat_another();
  maps().reconcile(noting());
  SECTION("a store") { std::ignore = manager.watch<ConfigMap>(); }
  SECTION("a loop") { manager.control<ConfigMap>("whole").reconcile(noting()); }
  const auto running = runner.start(manager.run());
  CHECK(caches(2));
  CHECK(log.count("every replica caches all of this") == 1);
}

TEST_CASE_METHOD(Divided,
                 "a replica takes no more than it may, and a local store says what it lacks",
                 "[shards]") {
  manager = make_manager(1);
  maps().reconcile(noting());
  const Store<ConfigMap> store = manager.watch<ConfigMap>({.shard_local = true});
  const auto running = runner.start(manager.run());
  REQUIRE(seen.reaches("a=1"));
  CHECK(consistently([&] { return manager.status().shards.held.size() == 1; }, 150ms));
  CHECK(must(store.find({near, "a"})));
  CHECK(store.find({far, "b"}).is(Errc::not_leader));
  CHECK(store.list({.ns = far}).is(Errc::not_leader));
}

}  // namespace
}  // namespace keelson::test::namespace_shards
