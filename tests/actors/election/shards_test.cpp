#include "fleet.hpp"

namespace keelson::test::shards {
namespace {

TEST_CASE("replicas share the keys, and leave unsharded controllers to the leader", "[shards]") {
  Fleet fleet;
  const Member& leader = fleet.add("a", 6);
  fleet.spread_as({6});
  fleet.add("b", 6);
  const Member& last = fleet.add("c", 6);
  fleet.spread_as({2, 2, 2});

  for (std::size_t shard = 0; shard < 6; ++shard) {
    const std::string step = fmt::format("spread {}=", fleet.put_in(shard, 6, "event").text());
    const std::string holder = fleet.holder(fmt::format("keelson-shard-{}", shard));
    REQUIRE(fleet.members.at(holder).steps.reaches(step));
    for (const auto& [name, member] : fleet.members)
      CHECK((name == holder || member.steps.count(step) == 0));
  }
  CHECK(leader.steps.reaches("whole", 6));
  CHECK(last.steps.count("whole") == 0);
  CHECK(eventually([&] { return fleet.server.count({"create", "events"}) == 6; }));

  const ShardStatus status = last.manager.status().shards;
  CHECK((status.count == 6 && status.replicas == 3 && status.held == last.shards()));
  CHECK(contains(
      last.manager.options().metrics.render(),
      fmt::format(R"(keelson_shard_held{{name="keelson",shard="{}"}} 1)", status.held.at(0))));
}

TEST_CASE("a replica's shards pass to the others when it goes, and nothing is left", "[shards]") {
  Fleet fleet;
  const Member& stays = fleet.add("a", 6);
  fleet.spread_as({6});
  fleet.add("b", 6);
  const Member& goes = fleet.add("c", 6);
  fleet.spread_as({2, 2, 2});
  const auto kept = stays.shards();
  const Key settled = fleet.put_in(kept[0], 6, "1");
  REQUIRE(stays.steps.reaches("spread " + settled.text()));
  const Key orphan = fleet.put_in(goes.shards()[0], 6, "1");

  const bool killed = GENERATE(false, true);
  if (!killed) {
    goes.manager.stop();
    CHECK(goes.running.join().has_value());
    CHECK(std::ranges::none_of(fleet.leases(),
                               [](const Lease& one) { return one.spec.holder_identity == "c"; }));
  }
  fleet.members.erase("c");
  const Duration took = fleet.spread_as({3, 3});
  CHECK(took <= 2 * timing.lease_duration);
  if (killed) CHECK(took >= timing.renew_deadline);
  fleet.run_until([&] { return fleet.leases().size() == 1 + 6 + 2; });
  CHECK(std::ranges::includes(stays.shards(), kept));
  CHECK(stays.steps.count("spread " + settled.text() + '=') == 1);
  const std::string heir = fleet.holder(fmt::format("keelson-shard-{}", shard_of(orphan, 6)));
  CHECK(fleet.members.at(heir).steps.reaches("spread " + orphan.text() + '='));
}

TEST_CASE("a shard is released only once its own reconciles have ended", "[shards]") {
  Fleet fleet;
  const Member& first = fleet.add("a", 4, {.grace_period = 40s});
  fleet.spread_as({4});
  const Key slow = fleet.put_in(3, 4, "slow");
  REQUIRE(first.steps.reaches("spread"));
  const Member& second = fleet.add("b", 4);

  const bool stopping = GENERATE(false, true);
  if (stopping) first.manager.stop();
  const TimePoint asked = fleet.clock->now();
  fleet.run_until([&] {
    return second.shards().size() == (stopping ? 3 : 1) && fleet.clock->now() > asked + 20s;
  });
  CHECK(fleet.holder("keelson-shard-3") == "a");
  CHECK(second.steps.count("spread") == 0);

  SECTION("by themselves") {
    first.go.open();
    CHECK(first.steps.reaches("wrote " + slow.text()));
  }
  SECTION("after the grace period") {
    fleet.run_until([&] { return first.steps.count("cancelled") == 1; });
    if (stopping) {
      CHECK(first.running.join().is(Errc::timed_out));
      CHECK(fleet.holder("keelson-shard-3") == "a");
      fleet.members.erase("a");
    }
  }
  fleet.run_until([&] { return second.steps.count("spread " + slow.text()) == 1; });
  CHECK(fleet.holder("keelson-shard-3") == "b");
}

TEST_CASE("whoever takes over first catches up with the server", "[shards]") {
  Fleet fleet;
  const std::size_t shards = GENERATE(1U, 2U);
  const Member& first = fleet.add("a", shards);
  fleet.run_until([&] { return first.leads() && (shards == 1 || first.held().size() == 2); });
  const Key key = fleet.put_in(0, shards, "old");
  const Member& second = fleet.add("b", shards);
  fleet.run_until([&] {
    return second.spread.status().cached_objects == 1 && second.shards().size() == shards - 1;
  });
  const auto watch = [&] { return second.manager.status().watches.at(0); };

  const bool silent = GENERATE(false, true);
  if (silent) fleet.server.silence_watches();
  std::string expected = "=new";
  SECTION("with a change") { fleet.server.put(a_map(key.name, "new")); }
  SECTION("with a deletion") {
    fleet.server.remove(kind_of<ConfigMap>(), key);
    expected = "=none";
    second.spread.wake(key);
  }
  // The test's clock must not outrun a watch that works.
  if (!silent) REQUIRE(eventually([&] { return watch().events > 0; }));
  first.manager.stop();
  CHECK(first.running.join().has_value());
  fleet.run_until([&] { return second.leads() && second.steps.count(expected) > 0; });
  CHECK(second.steps.count("=old") == 0);
  CHECK((watch().relists > 0) == silent);
}

TEST_CASE("each shard has a write gate of its own", "[shards]") {
  Fleet fleet;
  const Member& only = fleet.add("a", 2);
  fleet.spread_as({2});
  const Key lapsing = fleet.put_in(0, 2, "slow");
  const Key sound = fleet.put_in(1, 2, "slow");
  REQUIRE(only.steps.reaches("spread", 2));

  fleet.starved = "keelson-shard-0";
  fleet.server.fail({"update", "leases", fleet.starved}, 500, testkit::always);
  const TimePoint failing = fleet.clock->now();

  SECTION("which shuts on time though the replica is frozen") {
    fleet.run_until([&] { return fleet.clock->now() >= failing + 5s; });
    // No round may notice, so one is held at its list.
    fleet.server.hang({"list", "leases"}, testkit::always);
    fleet.server.clear_requests();
    fleet.clock->timers.advance(2s);
    REQUIRE(eventually([&] { return fleet.server.count({"list", "leases"}) > 0; }));
    fleet.clock->slept = failing + timing.renew_deadline - fleet.clock->now();
    only.go.open();
    CHECK(only.steps.reaches("wrote " + sound.text()));
    CHECK(only.steps.reaches("cloud open " + sound.text()));
    CHECK(only.steps.reaches("cloud shut " + lapsing.text()));
    CHECK(fleet.server.get(kind_of<Secret>(), lapsing).is_null());
  }
  SECTION("and its loss cancels its own reconciles, until it is taken again") {
    fleet.run_until([&] { return only.steps.count("cancelled " + lapsing.text()) == 1; });
    CHECK(fleet.log.reaches("lost a shard"));
    fleet.server.clear_faults();
    only.go.open();
    fleet.run_until([&] { return only.steps.count("wrote") == 2; });
    CHECK(only.steps.count("cancelled") == 1);
    CHECK(only.spread.status().errors == 0);
  }
}

TEST_CASE("replicas that disagree on the shards never both work, and can be rolled", "[shards]") {
  using Counts = std::pair<std::size_t, std::size_t>;
  const Counts counts = GENERATE(Counts{1, 3}, Counts{3, 1}, Counts{4, 2}, Counts{2, 3});
  const std::size_t from = counts.first;
  const std::size_t to = counts.second;
  CAPTURE(from, to);
  Fleet fleet;
  const Member& old_leader = fleet.add("old-1", from);
  fleet.run_until([&] { return old_leader.leads(); });
  const Member& old_other = fleet.add("old-2", from);
  const Member& fresh = fleet.add("new", to);
  const std::string why = fmt::format("is {} in the leader's Lease and {} in this", from, to);
  fleet.run_until([&] {
    const ManagerStatus status = fresh.manager.status();
    return status.ready() && contains(status.shards.problem, why) &&
           (from == 1 || old_other.works());
  });
  CHECK(fleet.log.count(why) > 0);
  CHECK_FALSE(fresh.works());

  SECTION("the old ones stop") {
    for (const Member* old : {&old_leader, &old_other}) {
      old->manager.stop();
      CHECK(old->running.join().has_value());
      CHECK_FALSE(fresh.works());
    }
    fleet.members.erase("old-1");
    fleet.members.erase("old-2");
  }
  SECTION("the new one wins while an old one is busy") {
    if (from == 1) return;
    const std::size_t busy = old_other.shards().at(0);
    fleet.put_in(busy, from, "slow");
    REQUIRE(old_other.steps.reaches("=slow"));
    fleet.members.erase("old-1");
    fleet.starved = fmt::format("keelson-shard-{}", busy);
    fleet.server.patch(kind_of<Lease>(), {"default", "keelson"},
                       json(R"({"spec":{"holderIdentity":"new","renewTime":null}})"));
    fleet.run_until([&] { return fresh.works(); });
    CHECK(old_other.steps.count("cancelled") == 1);
    CHECK(old_other.held().empty());
  }
  fleet.run_until([&] {
    return fresh.leads() && fresh.shards().size() == (to > 1 ? to : 0) &&
           fleet.leases().size() == (to > 1 ? to + 2 : 1);
  });
  CHECK(fresh.manager.status().shards.problem.empty());
}

TEST_CASE("no shard is worked on under a leader that knows nothing of shards", "[shards]") {
  Fleet fleet;
  fleet.add("a", 2);
  fleet.spread_as({2});
  const Member& follower = fleet.add("b", 2);
  fleet.spread_as({1, 1});
  fleet.members.erase("a");
  fleet.server.patch(kind_of<Lease>(), {"default", "keelson"},
                     json(R"({"spec":{"holderIdentity":"go","leaseDurationSeconds":3600}})"));
  fleet.run_until([&] { return follower.held().empty(); });
  fleet.run_until([&] { return !follower.manager.status().shards.problem.empty(); });
  CHECK(eventually([&] { return !follower.works(); }));
}

TEST_CASE("a leader that loses its Lease gives up its seat and its idle shards", "[shards]") {
  Fleet fleet;
  const Member& leader = fleet.add("a", 2);
  fleet.spread_as({2});
  fleet.put_in(1, 2, "slow");
  REQUIRE(leader.steps.reaches("spread"));
  fleet.server.patch(kind_of<Lease>(), {"default", "keelson"},
                     json(R"({"spec":{"holderIdentity":"b"},
      "metadata":{"annotations":{"keelson.dev/shards-set-by":"b"}}})"));
  fleet.run_until([&] { return leader.running.done(); });
  CHECK(leader.running.join().is(Errc::not_leader));
  CHECK(fleet.server.keys(kind_of<Lease>()) ==
        std::vector<Key>{{"default", "keelson"}, {"default", "keelson-shard-1"}});
}

TEST_CASE("a replica that is draining its shards does not become the leader", "[shards]") {
  Fleet fleet;
  const Member& leader = fleet.add("a", 2);
  fleet.spread_as({2});
  const Member& draining = fleet.add("b", 2);
  fleet.spread_as({1, 1});
  fleet.put_in(draining.shards().at(0), 2, "slow");
  REQUIRE(draining.steps.reaches("spread"));
  draining.manager.stop();
  fleet.run_until([&] { return leader.manager.status().shards.replicas == 1; });
  leader.manager.stop();
  CHECK(leader.running.join().has_value());
  CHECK(consistently([&] { return fleet.holder("keelson").empty(); }, 50ms));
}

TEST_CASE("a wake waits until its shard is held", "[shards]") {
  Fleet fleet;
  const Member& first = fleet.add("a", 2);
  fleet.spread_as({2});
  const Member& second = fleet.add("b", 2);
  fleet.spread_as({1, 1});
  Key key{"default", "k"};
  while (shard_of(key, 2) != first.shards().at(0)) key.name += 'k';
  second.spread.wake(key);
  CHECK(consistently([&] { return second.steps.size() == 0; }, 50ms));
  first.manager.stop();
  fleet.run_until([&] { return second.steps.count("spread " + key.text() + "=none") == 1; });
}

TEST_CASE("a Lease of a shard's name that lacks the label is reported", "[shards]") {
  Fleet fleet;
  fleet.server.put(Lease{.metadata = {.name = "keelson-shard-1", .ns = "default"}});
  fleet.add("a", 2);
  fleet.spread_as({1});
  fleet.run_until([&] { return fleet.log.count("default/keelson-shard-1 is in the way") > 0; });
}

TEST_CASE("a dry run takes no Lease, and rehearses every key", "[shards]") {
  Fleet fleet;
  for (std::size_t shard = 0; shard < 3; ++shard) fleet.put_in(shard, 3, "1");
  CHECK(fleet.add("a", 3, {.dry_run = true}).steps.reaches("spread", 3));
  CHECK(fleet.server.count({.resource = "leases"}) == 0);
}

}  // namespace
}  // namespace keelson::test::shards
