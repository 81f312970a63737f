#include <keelson/finalizer.hpp>
#include <keelson/owner.hpp>
#include "support/rig.hpp"

#include <atomic>
#include <future>
#include <thread>

namespace keelson::test {
namespace {

/// A reconciler that notes each key it is given.
Reconciler noting(Journal keys) {
  return [keys](Key key, Context) -> Task<Result<Next>> {
    keys.add(key.text());
    co_return Next::idle();
  };
}

TEST_CASE("concurrency reaches its limit, never passes it, and never runs one key twice",
          "[controller]") {
  Rig rig;
  for (int index = 0; index < 12; ++index) rig.server.put(a_map(std::to_string(index)));
  std::set<Key> running;  // No lock: reconciles share a strand.
  std::atomic<std::size_t> peak = 0;
  std::atomic<bool> overlapped = false;
  const Gate go;
  Manager manager = rig.manager();
  const Controller controller = manager.control<ConfigMap>("maps").concurrency(5).reconcile(
      [&](Key key, Context) -> Task<Result<Next>> {
        if (!running.insert(key).second) overlapped = true;
        peak = std::max(peak.load(), running.size());
        std::ignore = co_await go.wait();
        std::ignore = co_await sleep_for(1ms);
        running.erase(key);
        co_return Next::idle();
      });
  const auto managing = rig.runner.start(manager.run());
  const auto storm = [&] {
    for (int round = 0; round < 600; ++round) {
      rig.server.put(a_map(std::to_string(round % 12), std::to_string(round)));
      controller.wake({"default", "0"});
    }
  };
  REQUIRE(eventually([&] { return peak == 5; }));
  storm();
  CHECK(consistently([&] { return peak == 5; }, 30ms));
  controller.set_concurrency(8);
  REQUIRE(eventually([&] { return peak == 8; }));
  go.open();
  storm();
  REQUIRE(eventually(
      [&] { return controller.status().reconciles >= 12 && controller.status().backlog == 0; }));
  CHECK(peak == 8);
  CHECK_FALSE(overlapped);
}

TEST_CASE("owned and mapped objects wake the right keys", "[controller]") {
  Rig rig;
  const Journal keys;
  const Journal nodes;
  Manager manager = rig.manager();
  manager.control<ConfigMap>("maps")
      .owns<Secret>()
      .watches<Pod>([](const Entry& pod) {
        return std::vector<Key>{{"mapped", std::string{pod.label("uses").value_or("")}}};
      })
      .reconcile(noting(keys));
  manager.control<Node>("nodes").owns<Secret>().reconcile(noting(nodes));
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(rig.log.reaches("controller started", 2));

  const auto secret = [&](const char* name, const char* kind, bool controls) {
    rig.server.put(Secret{.metadata = {.name = name,
                                       .ns = "n",
                                       .owner_references = {{"v1", kind, name, "uid", controls}}}});
  };
  secret("bystander", "ConfigMap", false);
  secret("node-1", "Node", true);
  secret("owner", "ConfigMap", true);
  REQUIRE(keys.reaches("n/owner"));
  REQUIRE(nodes.reaches("node-1"));
  rig.server.put(Pod{.metadata = {.name = "p", .ns = "n", .labels = {{"uses", "old"}}}});
  REQUIRE(keys.reaches("old"));
  rig.server.put(Pod{.metadata = {.name = "p", .ns = "n", .labels = {{"uses", "new"}}}});
  REQUIRE(keys.reaches("new"));
  CHECK(keys.lines() == Lines{"n/owner", "mapped/old", "mapped/old", "mapped/new"});
  CHECK(nodes.lines() == Lines{"node-1"});
  CHECK(rig.server.count({.verb = "watch", .resource = "secrets"}) == 1);
}

TEST_CASE("an object made again at generation 1 gets past a generation predicate", "[controller]") {
  Rig rig;
  const Pod pod{.metadata = {.name = "a", .ns = "n"}};
  rig.server.put(pod);
  const Journal uids;
  Manager manager = rig.manager();
  manager.control<Pod>("pods")
      .when(generation_changed())
      .reconcile([&](Ref<Pod> seen, Context) -> Task<Result<Next>> {
        uids.add(seen->metadata.name + seen->metadata.uid);
        co_return Next::idle();
      });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(uids.reaches("a"));
  rig.server.patch(kind_of<Pod>(), pod.key(), json(R"({"metadata":{"labels":{"a":"b"}}})"));
  rig.server.put(Pod{.metadata = {.name = "marker", .ns = "n"}});
  REQUIRE(uids.reaches("marker"));
  CHECK(uids.size() == 2);

  rig.server.hold_watches();
  rig.server.remove(kind_of<Pod>(), pod.key());
  rig.server.put(pod);
  rig.server.compact();
  rig.server.drop_watches();
  rig.server.release_watches();
  CHECK(uids.reaches(string_at(rig.server.get(kind_of<Pod>(), pod.key()), "/metadata/uid")));
}

TEST_CASE("an object that does not decode, a throw or a hang affects that key only",
          "[controller]") {
  Rig rig;
  const auto clock = std::make_shared<testkit::ManualClock>();
  rig.server.put(json(
      R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"mistyped","namespace":"default"},"data":{"a":1}})"));
  for (const char* name : {"hangs", "throws"}) rig.server.put(a_map(name));
  const Journal done;
  const Metrics metrics;
  Manager manager = rig.manager({.metrics = metrics, .clock = clock});
  const Controller controller =
      manager.control<ConfigMap>("maps").concurrency(2).deadline(10s).backoff({1h, 1h}).reconcile(
          [&](Ref<ConfigMap> map, Context) -> Task<Result<Next>> {
            if (map->metadata.name == "throws") throw std::runtime_error{"boom"};
            const auto slept = co_await sleep_for(map->metadata.name == "hangs" ? 1h : 0h);
            done.add(map->metadata.name + (slept ? "" : " cancelled"));
            co_return Next::idle();
          });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(eventually([&] { return controller.status().errors == 2; }));
  rig.server.put(a_map("healthy"));
  REQUIRE(done.reaches("healthy"));

  clock->advance(5s);
  const auto keys = controller.status().keys;
  REQUIRE(keys.size() == 3);
  CHECK((keys[0].key == "default/hangs" && keys[0].running_seconds == 5 &&
         keys[0].woken_by == "it was listed"));
  CHECK(keys[1].last_error ==
        "decoding default/mistyped: .data.a: expected a string, found a number");
  CHECK_FALSE(keys[1].retry_in_seconds);
  CHECK((keys[2].last_error == "exception: boom" && keys[2].retry_in_seconds == 3595));

  clock->advance(5s);
  REQUIRE(done.reaches("hangs cancelled"));
  for (const char* name : {"after-1", "after-2"}) rig.server.put(a_map(name));
  REQUIRE(done.reaches("after-", 2));
  CHECK(done.count("cancelled") == 1);
  REQUIRE(rig.log.reaches("passed its deadline of 10s"));
  const std::string scraped = metrics.render();
  CHECK(contains(scraped, R"(controller_runtime_reconcile_panics_total{controller="maps"} 1)"));
  CHECK(contains(scraped, R"(controller_runtime_reconcile_timeouts_total{controller="maps"} 1)"));
  CHECK(contains(scraped,
                 R"(controller_runtime_terminal_reconcile_errors_total{controller="maps"} 1)"));
}

TEST_CASE("a reconcile past its deadline keeps its key and slot until it returns", "[controller]") {
  const Rig rig;
  const auto clock = std::make_shared<testkit::ManualClock>();
  std::promise<void> release;
  const Journal steps;
  Manager manager = rig.manager({.clock = clock});
  const Controller controller = manager.control_keys("stubborn")
                                    .deadline(1s)
                                    .reconcile([&, blocked = release.get_future().share()](
                                                   Key key, Context ctx) -> Task<Result<Next>> {
                                      const auto value = co_await ctx.offload([&] {
                                        return steps.add("began " + key.name), blocked.wait(), 7;
                                      });
                                      steps.add("got " + std::to_string(value.value()));
                                      co_return Next::idle();
                                    });
  const auto managing = rig.runner.start(manager.run());
  controller.wake({"", "a"});
  CHECK(steps.reaches("began a"));
  clock->advance(2s);
  controller.wake({"", "a"});
  controller.wake({"", "b"});
  CHECK(consistently([&] { return steps.size() == 1; }, 50ms));
  release.set_value();
  REQUIRE(steps.reaches("got 7", 3));
  CHECK(controller.status().errors == 1);
}

TEST_CASE("delays, back-off and resync follow the clock", "[controller]") {
  Rig rig;
  const auto clock = std::make_shared<testkit::ManualClock>();
  for (const char* name : {"failing", "later", "quiet"}) rig.server.put(a_map(name));
  const Journal runs;
  Manager manager = rig.manager({.clock = clock});
  const Controller controller =
      manager.control<ConfigMap>("maps")
          .backoff({1min, 1h})
          .resync(10min)
          .reconcile([&](Key key, Context ctx) -> Task<Result<Next>> {
            runs.add(key.name + std::to_string(ctx.failures()));
            if (key.name == "failing") co_return Error{Errc::failed, "no"};
            co_return key.name == "later" ? Next::after(150s) : Next::idle();
          });
  const auto managing = rig.runner.start(manager.run());
  const auto after = [&](Duration step, std::size_t total) {
    clock->advance(step);
    REQUIRE(eventually([&] { return controller.status().reconciles == total; }));
    return runs.lines().back();
  };
  after(0s, 3);
  CHECK(after(60s, 4) == "failing1");
  CHECK(after(90s, 5) == "later0");
  CHECK(after(30s, 6) == "failing2");
  CHECK(runs.count("quiet") == 1);
  clock->advance(9min);
  CHECK(runs.reaches("quiet", 2));
  CHECK(rig.log.count("reconcile failed") == 1);
}

TEST_CASE("a change overtakes the start-up backlog, whose priorities are two series",
          "[controller]") {
  Rig rig;
  const bool fair = GENERATE(true, false);
  for (int index = 0; index < 200; ++index) rig.server.put(a_map(std::to_string(index)));
  const Journal order;
  const Gate go;
  const Metrics metrics;
  Manager manager = rig.manager({.metrics = metrics});
  const Controller controller = manager.control<ConfigMap>("maps")
                                    .options({.fair_queue = fair})
                                    .reconcile([&](Key key, Context) -> Task<Result<Next>> {
                                      order.add(key.name);
                                      std::ignore = co_await go.wait();
                                      co_return Next::idle();
                                    });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(eventually(
      [&] { return controller.status().backlog == 199 && controller.status().running == 1; }));
  rig.server.put(a_map("fresh"));
  REQUIRE(eventually([&] { return controller.status().backlog == 200; }));
  if (fair) {
    const std::string scraped = metrics.render();
    CHECK(
        contains(scraped, R"(workqueue_depth{controller="maps",name="maps",priority="-100"} 199)"));
    CHECK(contains(scraped, R"(workqueue_depth{controller="maps",name="maps",priority="0"} 1)"));
  }
  go.open();
  REQUIRE(eventually([&] { return order.size() == 201; }));
  CHECK(order.lines()[fair ? 1 : 200] == "fresh");
}

TEST_CASE("a cached read never starts a watch, and never hangs on one that is refused",
          "[controller]") {
  Rig rig;
  rig.server.put(a_map("a"));
  rig.server.fail({.resource = "secrets"}, 403, testkit::always);
  const Journal errors;
  Manager manager = rig.manager({.namespaces = {"default"}});
  manager.watch<Secret>();
  manager.control<ConfigMap>("maps").reconcile([&](Key key, Context ctx) -> Task<Result<Next>> {
    errors.add(std::string{to_string((co_await ctx.find<Secret>(key)).error().code)});
    errors.add((co_await ctx.list<Pod>()).error().text());
    errors.add((co_await ctx.find<ConfigMap>({"other", "a"})).error().text());
    co_return Next::idle();
  });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(errors.reaches("leaves out namespace \"other\""));
  CHECK(errors.lines()[0] == "forbidden");
  CHECK(contains(errors.lines()[1], "nothing watches Pod"));
  CHECK(rig.server.count({.resource = "pods"}) == 0);
}

TEST_CASE("a predicate that throws costs only a log line", "[controller]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const Journal keys;
  Manager manager = rig.manager();
  manager.control<ConfigMap>("maps")
      .when({[](const Change&) -> bool { throw std::runtime_error{"boom"}; }})
      .reconcile(noting(keys));
  const auto managing = rig.runner.start(manager.run());
  CHECK(keys.reaches("default/a"));
  CHECK(rig.log.count("a predicate or mapper threw") == 1);
}

// NOLINTBEGIN(cppcoreguidelines-avoid-reference-coroutine-parameters)
TEST_CASE("a reconciler may take its arguments by reference", "[controller]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const Journal seen;
  const auto by_object = [&](const Ref<ConfigMap>& map, const Context& ctx) -> Task<Result<Next>> {
    std::ignore = co_await sleep_for(1ms);
    seen.add(map->metadata.name + std::to_string(ctx.failures()));
    co_return Next::idle();
  };
  Manager manager = rig.manager();
  manager.control<ConfigMap>("object").when(generation_changed()).reconcile(by_object);
  manager.control<ConfigMap>("finalizing")
      .when(generation_changed())
      .reconcile(with_finalizer<ConfigMap>("example.com/f", by_object, by_object));
  manager.control<ConfigMap>("key")
      .when(generation_changed())
      .reconcile([&](const Key& key, const Context& ctx) -> Task<Result<Next>> {
        std::ignore = co_await sleep_for(1ms);
        seen.add(key.name + std::to_string(ctx.failures()));
        co_return Next::idle();
      });
  const auto managing = rig.runner.start(manager.run());
  CHECK(seen.reaches("a0", 3));
}
// NOLINTEND(cppcoreguidelines-avoid-reference-coroutine-parameters)

TEST_CASE("a key that failed for good is forgotten with its object", "[controller]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const auto refuse = [](Key, Context) -> Task<Result<Next>> {
    co_return Error{Errc::failed, "no"}.permanent();
  };
  Manager manager = rig.manager();
  const Controller deaf = manager.control<ConfigMap>("deaf")
                              .when({[](const Change& change) { return change.after != nullptr; }})
                              .reconcile(refuse);
  const Controller hearing = manager.control<ConfigMap>("hearing").reconcile(refuse);
  const Controller keys = manager.control_keys("keys").reconcile(refuse);
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(eventually([&] { return deaf.status().failing == 1 && hearing.status().failing == 1; }));
  rig.server.remove(kind_of<ConfigMap>(), {"default", "a"});
  for (int index = 0; index < 100; ++index) keys.wake({"", std::to_string(index)});
  REQUIRE(eventually([&] { return hearing.status().errors == 2 && keys.status().errors == 100; }));
  CHECK(eventually([&] { return deaf.status().failing == 0 && deaf.status().keys.empty(); }));
  CHECK(hearing.status().failing == 0);
  CHECK(hearing.status().keys.at(0).last_error == "no");
  CHECK((keys.status().failing == 20 && keys.status().keys.size() == 20));
}

TEST_CASE("a write and its undoing wake the key, though they wait in the mailbox over a sweep",
          "[controller]") {
  Rig rig;
  rig.server.put(a_map("a"));
  rig.server.hold_watches();
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Journal steps;
  std::promise<void> unblock;
  Manager manager = rig.manager({.clock = clock});
  const auto maps = manager.watch<ConfigMap>();
  const Controller controller =
      manager.control<ConfigMap>("maps")
          .when(labels_changed())
          .reconcile([&, blocked = unblock.get_future().share()](
                         Key key, Context ctx) -> Task<Result<Next>> {
            if (key.name == "block") {
              steps.add("blocked");
              blocked.wait();
            } else if (must(co_await ctx.find<ConfigMap>(key))->metadata.labels.empty()) {
              must(co_await ctx.client().patch<ConfigMap>(key, Patch::labels({{"seen", "yes"}})));
              steps.add("labelled");
            }
            co_return Next::idle();
          });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(steps.reaches("labelled"));
  controller.wake({"", "block"});
  CHECK(steps.reaches("blocked"));
  clock->advance(4s);
  rig.server.patch(kind_of<ConfigMap>(), {"default", "a"}, json(R"({"metadata":{"labels":null}})"));
  rig.server.release_watches();
  CHECK(eventually([&] { return maps.status().events == 2; }));
  unblock.set_value();
  CHECK(steps.reaches("labelled", 2));
}

}  // namespace
}  // namespace keelson::test
