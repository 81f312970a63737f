#include "actors/election/lease_rules.hpp"
#include "frozen_clock.hpp"
#include "support/rig.hpp"

namespace keelson::test {
namespace {

const Key lease_key{"default", "keelson"};

TEST_CASE("a candidate waits out the holder's own duration, by its own clock", "[election]") {
  const ElectionOptions me{.identity = "me", .lease_duration = 15s};
  const TimePoint start{1h};
  LeaseSpec theirs{.holder_identity = "them",
                   .lease_duration_seconds = 60,
                   .renew_time = MicroTime{WallTime{1s}}};
  detail::LeaseView view;
  view.observe(theirs, start);
  view.observe(theirs, start + 30s);
  CHECK(view.free_from(me) == start + 60s);
  theirs.renew_time->value += 1us;
  view.observe(theirs, start + 30s);
  CHECK(view.free_from(me) == start + 90s);
  view.observe(detail::released(theirs, WallTime{2s}), start + 31s);
  CHECK(view.free_from(me) < start);
}

TEST_CASE("a takeover counts as a transition, and a renewal does not", "[election]") {
  const LeaseSpec first = detail::claimed(std::nullopt, {.identity = "a"}, WallTime{1s});
  CHECK(to_json(first) ==
        json(R"({"holderIdentity":"a","leaseDurationSeconds":15,"leaseTransitions":0,
      "acquireTime":"1970-01-01T00:00:01.000000Z","renewTime":"1970-01-01T00:00:01.000000Z"})"));
  const LeaseSpec renewed = detail::claimed(first, {.identity = "a"}, WallTime{2s});
  CHECK((renewed.acquire_time == first.acquire_time && renewed.lease_transitions == 0));
  const LeaseSpec taken = detail::claimed(renewed, {.identity = "b"}, WallTime{3s});
  CHECK((taken.acquire_time == taken.renew_time && taken.lease_transitions == 1));
  CHECK(detail::check_election({.renew_deadline = 15s}).is(Errc::bad_input));
  CHECK(detail::check_election({.retry_period = 9s}).is(Errc::bad_input));
}

/// A manager in an election, on a clock that stands still, whose reconciles wait and then write.
struct Replica {
  Manager manager;
  Journal steps;
  Gate go;
  Controller controller;
  testkit::Background running;

  Replica(const Rig& rig, const std::string& identity, std::shared_ptr<Clock> clock,
          Duration renew_deadline = 10s)
      : manager(rig.manager({.election = ElectionOptions{.identity = identity,
                                                         .renew_deadline = renew_deadline,
                                                         .retry_period = 1s},
                             .grace_period = 3s,
                             .clock = std::move(clock)})),
        controller(manager.control<ConfigMap>("maps").reconcile(
            [this](Key key, Context ctx) -> Task<Result<Next>> {
              steps.add("began");
              std::ignore = co_await go.wait();
              const auto written =
                  co_await ctx.client().create(Secret{.metadata = {.name = key.name}});
              steps.add(written ? "wrote" : std::string{to_string(written.error().code)});
              co_return Next::idle();
            })),
        running(rig.runner.start(manager.run())) {}

  [[nodiscard]] bool leads() const { return manager.status().leadership == Leadership::leading; }
};

/// Whether the leader has come to rest until its next renewal, so that the clock may be moved.
bool awaits_renewal(const testkit::ManualClock& clock) {
  return eventually([&] { return clock.next_alarm() == 1s; });
}

std::string holder_in(const Rig& rig) {
  return std::string{
      string_at(rig.server.get(kind_of<Lease>(), lease_key), "/spec/holderIdentity")};
}

TEST_CASE("a warm standby takes over at once, but only after the leader's work has ended",
          "[election]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Replica first{rig, "first", clock};
  REQUIRE(first.steps.reaches("began"));
  const Replica second{rig, "second", clock};
  REQUIRE(eventually([&] { return second.manager.status().ready(); }));
  CHECK(second.controller.status().cached_objects == 1);

  first.manager.stop();
  CHECK(consistently([&] { return holder_in(rig) == "first" && second.steps.size() == 0; }, 50ms));
  first.go.open();
  CHECK(first.running.join().has_value());
  CHECK(first.steps.lines() == Lines{"began", "wrote"});
  // The clock has not moved, so it is the watch that told the standby.
  CHECK(second.steps.reaches("began"));
  CHECK(holder_in(rig) == "second");
  CHECK(rig.server.count({.verb = "watch", .resource = "configmaps"}) == 2);
}

TEST_CASE("a shutdown that outlasts its grace leaves the Lease to expire", "[election]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Replica leader{rig, "leader", clock, 14s};
  REQUIRE(leader.steps.reaches("began"));
  leader.manager.stop();
  REQUIRE(eventually([&] { return clock->advance(250ms), leader.running.done(); }));
  CHECK(leader.running.join().is(Errc::timed_out));
  CHECK(holder_in(rig) == "leader");

  const Replica next{rig, "next", clock};
  REQUIRE(rig.log.reaches("standing by"));
  clock->advance(14s);
  CHECK(consistently([&] { return !next.leads(); }, 50ms));
  CHECK(eventually([&] { return clock->advance(250ms), holder_in(rig) == "next"; }));
}

TEST_CASE("no write starts once the lease may have lapsed, noticed or not", "[election]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const auto clock = std::make_shared<FrozenClock>();
  const Replica leader{rig, "leader", clock};
  REQUIRE(leader.steps.reaches("began"));
  REQUIRE(awaits_renewal(clock->timers));
  const bool lapsed = GENERATE(true, false);
  clock->slept = lapsed ? 10s : 9s;
  leader.go.open();
  CHECK(leader.steps.reaches(lapsed ? "not_leader" : "wrote"));
  CHECK(rig.server.count({.verb = "create", .resource = "secrets"}) == (lapsed ? 0 : 1));
}

TEST_CASE("a leader too stuck to notice that its Lease ran out fails liveness", "[election]") {
  const Rig rig;
  const auto clock = std::make_shared<FrozenClock>();
  const Replica leader{rig, "leader", clock};
  REQUIRE(rig.log.reaches("controller started"));
  REQUIRE(awaits_renewal(clock->timers));
  const auto problem_after = [&](Duration frozen) {
    clock->slept = frozen;
    return leader.manager.status().liveness.at(1).problem;
  };
  CHECK(problem_after(25s).empty());
  CHECK(contains(problem_after(26s), "the Lease has run out"));
}

TEST_CASE("a leader that loses the Lease cancels its work and fails", "[election]") {
  Rig rig;
  rig.server.put(a_map("a"));
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Replica leader{rig, "leader", clock};
  REQUIRE(leader.steps.reaches("began"));
  REQUIRE(awaits_renewal(*clock));
  std::string why;
  SECTION("to another holder") {
    rig.server.patch(kind_of<Lease>(), lease_key, json(R"({"spec":{"holderIdentity":"usurper"}})"));
    clock->advance(1s);
    why = "usurper holds it";
  }
  SECTION("to an outage") {
    rig.server.fail({.resource = "leases"}, 500, testkit::always);
    clock->advance(10s);
    why = "not renewed within 10s";
  }
  CHECK(contains(error_of(leader.running.join()).text(), why));
  CHECK(leader.steps.count("wrote") == 0);
}

TEST_CASE("one hung request, a conflict or a deleted Lease does not cost the lead", "[election]") {
  Rig rig;
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Replica leader{rig, "leader", clock, 2s};
  REQUIRE(rig.log.reaches("controller started"));
  SECTION("a hung request") { rig.server.hang({.verb = "update"}); }
  SECTION("a conflict") {
    rig.server.patch(kind_of<Lease>(), lease_key, json(R"({"metadata":{"labels":{"a":"b"}}})"));
  }
  SECTION("a deleted Lease") { rig.server.remove(kind_of<Lease>(), lease_key); }
  REQUIRE(awaits_renewal(*clock));
  clock->advance(1s);
  CHECK(eventually([&] {
    return string_at(rig.server.get(kind_of<Lease>(), lease_key), "/spec/renewTime") ==
           format_micro_time(clock->wall_time());
  }));
  CHECK(leader.leads());
}

TEST_CASE("a renewal that hangs is given up at the request timeout, however long the Lease",
          "[election]") {
  Rig rig;
  const Manager manager = rig.manager(
      {.election =
           ElectionOptions{.lease_duration = 2h, .renew_deadline = 1h, .retry_period = 50ms},
       .request_timeout = 1s});
  rig.server.hang({.verb = "update", .resource = "leases"});
  const auto running = rig.runner.start(manager.run());
  CHECK(eventually([&] { return rig.server.count({.verb = "update", .resource = "leases"}) > 1; }));
}

}  // namespace
}  // namespace keelson::test
