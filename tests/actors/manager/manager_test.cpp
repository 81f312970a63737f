#include <keelson/actor.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include "actors/manager/cgroups.hpp"
#include "support/rig.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include <fstream>

namespace keelson::test {
namespace {

Task<Result<Next>> rest(Key /*key*/, Context /*ctx*/) { co_return Next::idle(); }

TEST_CASE("a controller starts only once all its watches have synced", "[manager]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const Gate secrets = rig.server.hang({.resource = "secrets"});
  Manager manager = rig.manager();
  const Controller waiting = manager.control<ConfigMap>("waiting").reads<Secret>().reconcile(rest);
  const Controller unaffected = manager.control<ConfigMap>("unaffected").reconcile(rest);
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(eventually([&] { return unaffected.status().reconciles == 1; }));
  CHECK_FALSE(waiting.status().started);
  CHECK(manager.status().readiness.at(0).problem == "waiting for Secret: listing");
  secrets.open();
  CHECK(eventually([&] { return waiting.status().reconciles == 1 && manager.status().ready(); }));
}

TEST_CASE("a stop lets running reconciles finish and starts no more", "[manager]") {
  Rig rig;
  for (const char* name : {"a", "b", "c"}) rig.server.put(a_map(name));
  const Gate go;
  const Journal steps;
  Manager manager = rig.manager();
  manager.control<ConfigMap>("maps").reconcile([&](Key, Context) -> Task<Result<Next>> {
    steps.add("began");
    steps.add(co_await go.wait() ? "ended" : "cancelled");
    co_return Next::idle();
  });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(steps.reaches("began"));
  SECTION("by stop") {
    manager.stop();
    CHECK(consistently([&] { return !managing.done() && !manager.status().ready(); }, 50ms));
    go.open();
    CHECK(managing.join().has_value());
    CHECK(steps.lines() == Lines{"began", "ended"});
  }
  SECTION("by cancellation, which gives no grace") {
    managing.cancel();
    CHECK(managing.join().is(Errc::cancelled));
    CHECK(steps.lines() == Lines{"began", "cancelled"});
  }
  CHECK(rig.server.open_watches() == 0);
}

TEST_CASE("a manager can be cancelled at any point, and leaves nothing running", "[manager]") {
  namespace asio = boost::asio;
  for (int steps = 0; steps < 150; ++steps) {
    CAPTURE(steps);
    testkit::SimulatedServer server;
    server.put(a_map("a"));
    asio::io_context io;
    Manager manager{server.transport(),
                    {.election = ElectionOptions{}, .log = Logger{LogFormat::text, LogLevel::off}}};
    manager.control<ConfigMap>("maps").reconcile([](Key, Context ctx) -> Task<Result<Next>> {
      std::ignore = co_await ctx.client().apply(a_map("b"));
      co_return Next::after(1h);
    });
    const TaskGroup group;
    std::optional<Result<void>> outcome;
    group.spawn(io.get_executor(), [&]() -> Task<Result<void>> {
      outcome = co_await manager.run();
      co_return Result<void>{};
    });
    for (int step = 0; step < steps; ++step) io.poll_one();
    if (steps % 2 == 0) {
      group.cancel();
    } else {
      manager.stop();
    }
    io.run_for(testkit::patience);
    REQUIRE(io.stopped());  // It ran out of work.
    REQUIRE(outcome.has_value());
    REQUIRE((steps % 2 == 0 ? outcome->is(Errc::cancelled) : outcome->has_value()));
  }
}

TEST_CASE("two managers share a process and nothing else", "[manager]") {
  Rig rig;
  rig.server.put(a_map("a"));
  Manager first = rig.manager();
  Manager second = rig.manager();
  const Controller stopped = first.control<ConfigMap>("maps").reconcile(rest);
  const Controller going = second.control<ConfigMap>("maps").reconcile(rest);
  const auto one = rig.runner.start(first.run());
  const auto two = rig.runner.start(second.run());
  REQUIRE(eventually([&] { return stopped.status().reconciles + going.status().reconciles == 2; }));
  first.stop();
  must(one.join());
  rig.server.put(a_map("b"));
  REQUIRE(eventually([&] { return going.status().reconciles == 2; }));
  CHECK(contains(first.options().metrics.render(), R"(controller="maps",result="success"} 1)"));
  CHECK(
      contains(second.options().metrics.render(), R"(keelson_watch_objects{watch="ConfigMap"} 2)"));
}

TEST_CASE("another actor can wake a loop, and a task that fails stops the manager", "[manager]") {
  const Rig rig;
  const Journal keys;
  Manager manager = rig.manager();
  const Controller loop =
      manager.control_keys("outside").reconcile([&](Key key, Context) -> Task<Result<Next>> {
        keys.add(key.name);
        co_return Next::idle();
      });
  const Actor<std::string> relay;
  manager.add_task("relay", Phase::leading, [&](Context) {
    return relay.run([&](const std::string& name) {
      if (name.empty()) throw std::runtime_error{"no name"};
      loop.wake({"", name}, "the relay");
    });
  });
  must(relay.mailbox().try_send("early"));
  const auto managing = rig.runner.start(manager.run());
  CHECK(keys.reaches("early"));
  must(relay.mailbox().try_send(""));
  CHECK(error_of(managing.join()).text() == "exception: no name");
}

TEST_CASE("a dry run sends nothing outside the cluster and takes no Lease", "[manager]") {
  Rig rig;
  const testkit::SimulatedServer outside;
  rig.server.put(a_map("a"));
  const bool dry = GENERATE(true, false);
  const Journal sent;
  Manager manager = rig.manager({.election = ElectionOptions{}, .dry_run = dry});
  manager.control<ConfigMap>("maps").reconcile([&](Key, Context ctx) -> Task<Result<Next>> {
    const auto reply = must(co_await ctx.write(
        outside.transport(), {.method = Method::post, .target = "/sign?token=hunter2"}));
    sent.add(reply ? "sent" : "withheld");
    co_return Next::idle();
  });
  const auto managing = rig.runner.start(manager.run());
  REQUIRE(sent.reaches(dry ? "withheld" : "sent"));
  CHECK(outside.requests().size() == (dry ? 0 : 1));
  CHECK((rig.server.count({.resource = "leases"}) == 0) == dry);
  CHECK(rig.log.count("action=POST /sign") == (dry ? 1 : 0));
  CHECK(rig.log.count("hunter2") == 0);
}

TEST_CASE("liveness fails while a controller's strand is blocked", "[manager]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const auto clock = std::make_shared<testkit::ManualClock>();
  std::promise<void> release;
  const Journal steps;
  Manager manager = rig.manager({.clock = clock});
  manager.control<ConfigMap>("maps").reconcile(
      [&, blocked = release.get_future().share()](Key, Context) -> Task<Result<Next>> {
        steps.add("blocking");
        blocked.wait();
        co_return Next::idle();
      });
  const auto managing = rig.runner.start(manager.run());
  CHECK(steps.reaches("blocking"));
  CHECK(manager.status().liveness.at(0).problem.empty());
  clock->advance(3min);
  CHECK(contains(manager.status().liveness.at(0).problem, "maps has been blocked"));
  release.set_value();
  CHECK(eventually([&] { return manager.status().liveness.at(0).problem.empty(); }));
}

TEST_CASE("a wrong declaration is named before anything starts", "[manager]") {
  const Rig rig;
  Manager manager = rig.manager();
  std::string wanted;
  SECTION("no reconciler") {
    manager.control<Pod>("pods");
    wanted = "controller pods: it has no reconciler";
  }
  SECTION("no concurrency") {
    manager.control<Pod>("pods").concurrency(0).reconcile(rest);
    wanted = "controller pods: its concurrency must be at least 1";
  }
  SECTION("one name twice") {
    manager.control<Pod>("pods").reconcile(rest);
    manager.control<Node>("pods").reconcile(rest);
    wanted = "two controllers are called pods";
  }
  CHECK(contains(error_of(rig.runner.run(manager.run())).text(), wanted));
  CHECK(rig.server.requests().empty());
}

TEST_CASE("the CPU count obeys the tightest cgroup quota above the process", "[manager]") {
  const testkit::TempDir root;
  const auto write = [&](const std::string& file, const char* text) {
    std::filesystem::create_directories((root.path() / file).parent_path());
    std::ofstream{root.path() / file} << text;
  };
  write("pod/container/cpu.max", "max 100000\n");
  CHECK_FALSE(detail::cgroup_cpu_limit(root.path(), "0::/pod/container\n"));
  write("pod/cpu.max", "250000 100000\n");
  CHECK(detail::cgroup_cpu_limit(root.path(), "0::/pod/container\n") == 3);
  write("cpu/cpu.cfs_quota_us", "50000\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  CHECK(detail::cgroup_cpu_limit(root.path(), "5:cpuset:/pod\n4:cpu,cpuacct:/elsewhere\n") == 1);
}

}  // namespace
}  // namespace keelson::test
