#include <keelson/kinds/coordination.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>

#include <list>
#include "simulation/network.hpp"
#include "support/check.hpp"

/// \file
/// Replicas that lack a right, lag or are cut off, with the default timing.

namespace keelson::simulation {
namespace {

struct ScriptedReplica {
  std::shared_ptr<Peer> peer;
  Manager manager;
  std::set<std::string> done;  ///< "maps a".
  std::optional<Result<void>> ended;

  [[nodiscard]] bool leads() const { return manager.status().leadership == Leadership::leading; }
  [[nodiscard]] std::size_t shards() const { return manager.status().shards.held.size(); }
  void bar(const std::string& resource) const {
    peer->barred = [resource](std::string_view path) { return path.ends_with(resource); };
    peer->watched.insert("/api/v1/" + resource);
  }
};

struct ReplicaScript {
  ReplicaScript() { world.create(kind_of<ConfigMap>(), {"n", "a"}); }
  ReplicaScript(const ReplicaScript&) = delete;
  ReplicaScript& operator=(const ReplicaScript&) = delete;
  ~ReplicaScript() {
    running.cancel();
    world.run_for(1min);
  }

  ScriptedReplica& add(const std::string& name, const std::string& barred = "") {
    const auto peer = std::make_shared<Peer>(Peer{.name = name, .wrote = [](const Write&) {}});
    const ManagerOptions options{.election = ElectionOptions{.identity = name, .shards = shards},
                                 .log = Logger{LogFormat::text, LogLevel::off},
                                 .clock = world.clock()};
    ScriptedReplica& replica =
        replicas.emplace_back(ScriptedReplica{peer, Manager{connect_peer(world, peer), options}});
    if (!barred.empty()) replica.bar(barred);
    declare(replica);
    running.spawn(world.executor(), [&replica]() -> Task<Result<void>> {
      replica.ended = co_await replica.manager.run();
      co_return Result<void>{};
    });
    world.run_for(10s);
    return replica;
  }

  static Reconciler noting(ScriptedReplica& replica, const std::string& loop) {
    return [&replica, loop](Key key, Context) -> Task<Result<Next>> {
      replica.done.insert(loop + ' ' + key.name);
      co_return Next::idle();
    };
  }

  World world{Plan{}};
  std::size_t shards = 1;
  bool two_loops = false;
  std::function<void(ScriptedReplica&)> declare = [this](ScriptedReplica& replica) {
    replica.manager.control<ConfigMap>("maps").sharded().reconcile(noting(replica, "maps"));
    if (two_loops)
      replica.manager.control<Secret>("secrets").sharded().reconcile(noting(replica, "secrets"));
  };
  std::list<ScriptedReplica> replicas;
  TaskGroup running;
};

TEST_CASE_METHOD(ReplicaScript, "a leader that may not list makes way for a replica that may",
                 "[replicas]") {
  two_loops = GENERATE(false, true);
  world.create(kind_of<Secret>(), {"n", "s"});
  const ScriptedReplica& first = add("first", "configmaps");
  world.run_for(1min);
  CHECK_FALSE(first.manager.status().ready());
  CHECK(first.leads() == two_loops);
  CHECK(first.done.contains("secrets s") == two_loops);
  REQUIRE_FALSE(first.ended);

  const ScriptedReplica& second = add("second");
  CHECK(second.done.contains("maps a"));
  // One whose work has begun can only stop.
  CHECK((first.ended && first.ended->is(Errc::forbidden)) == two_loops);
}

TEST_CASE_METHOD(ReplicaScript, "a lone replica starts work when it is given the right",
                 "[replicas]") {
  shards = GENERATE(1U, 4U);
  const ScriptedReplica& only = add("only", "configmaps");
  only.peer->barred = nullptr;
  world.run_for(1min);
  CHECK((only.done.contains("maps a") && only.manager.status().ready()));
}

TEST_CASE_METHOD(ReplicaScript,
                 "a standby that has lost a right does not keep the Lease that it wins",
                 "[replicas]") {
  const ScriptedReplica& first = add("first");
  const ScriptedReplica& second = add("second");
  second.bar("configmaps");
  first.manager.stop();
  world.run_for(10s);
  CHECK_FALSE(second.manager.status().ready());
  CHECK(add("third").done.contains("maps a"));
  CHECK(second.done.empty());
}

TEST_CASE_METHOD(ReplicaScript, "a replica holds no shard that it cannot work on", "[replicas]") {
  shards = 4;
  two_loops = GENERATE(false, true);
  const bool sound_first = GENERATE(false, true);
  const ScriptedReplica& first = add("first", sound_first ? "" : "configmaps");
  world.run_for(20s);
  // Alone, it still does what it can.
  CHECK(first.shards() == (sound_first || two_loops ? 4 : 0));
  const ScriptedReplica& second = add("second", sound_first ? "configmaps" : "");
  world.run_for(30s);
  CHECK((sound_first ? first : second).shards() == 4);
  CHECK((sound_first ? first : second).done.contains("maps a"));
}

TEST_CASE_METHOD(ReplicaScript, "a leader that gets no answer stops at its renew deadline",
                 "[replicas]") {
  shards = GENERATE(1U, 4U);
  const ScriptedReplica& leader = add("leader");
  REQUIRE(leader.leads());
  world.server.hang({}, testkit::always);
  world.run_for(10500ms);
  REQUIRE(leader.ended);
  CHECK(leader.ended->is(Errc::not_leader));
}

TEST_CASE_METHOD(ReplicaScript, "after a takeover, no loop reads a watch that has not caught up",
                 "[replicas]") {
  const bool by_store = GENERATE(true, false);
  declare = [by_store](ScriptedReplica& replica) {
    std::optional<Store<Secret>> store;
    if (by_store) store = replica.manager.watch<Secret>();
    replica.manager.control<Secret>("secrets").reconcile(noting(replica, "secrets"));
    replica.manager.control<ConfigMap>("maps").reconcile(
        [&replica, store](Key, Context ctx) -> Task<Result<Next>> {
          const Key key{"n", "s"};
          Result<Ref<Secret>> found;
          if (store) {
            found = store->find(key);
          } else {
            found = co_await ctx.find<Secret>(key);
          }
          replica.done.insert(test::must(found) ? "found" : "missed");
          co_return Next::idle();
        });
  };
  const ScriptedReplica& first = add("first");
  const ScriptedReplica& second = add("second");
  world.server.hold_watches();
  world.create(kind_of<Secret>(), {"n", "s"});
  first.manager.stop();
  world.run_for(10s);
  CHECK((second.done.contains("found") && !second.done.contains("missed")));
}

TEST_CASE_METHOD(ReplicaScript,
                 "all keys together retry at most 50 times a second, behind fresh ones",
                 "[retries]") {
  for (int index = 0; index < 1000; ++index)
    world.create(kind_of<ConfigMap>(), {"n", std::to_string(index)});
  std::map<Duration::rep, int> retries;
  declare = [&](ScriptedReplica& replica) {
    replica.manager.control<ConfigMap>("maps").reconcile(
        [&](Key key, Context ctx) -> Task<Result<Next>> {
          replica.done.insert(key.name);
          if (ctx.failures() > 0) ++retries[world.now().time_since_epoch() / 1s];
          co_return Error{Errc::server_error, "no"};
        });
  };
  const ScriptedReplica& only = add("only");
  world.create(kind_of<ConfigMap>(), {"n", "fresh"});
  world.run_for(50ms);
  CHECK(only.done.contains("fresh"));
  REQUIRE(retries.size() >= 9);
  for (const auto& [second, count] : retries) CHECK(count <= 50);
}

}  // namespace
}  // namespace keelson::simulation
