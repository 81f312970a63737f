#pragma once
#include <keelson/kinds/coordination.hpp>
#include "frozen_clock.hpp"
#include "support/rig.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <thread>

namespace keelson::test::shards {

inline const ElectionOptions timing{.retry_period = 1s};

/// A manager with two controllers of ConfigMaps, one of them sharded. The sharded one waits for
/// `go` if the value is "slow", and then writes. Both say what they do: "spread default/a=1".
struct Member {
  Journal steps;
  Gate go;
  Manager manager;
  Controller spread;
  Controller whole;
  testkit::Background running;

  Member(const Rig& rig, ManagerOptions options)
      : manager(rig.manager(std::move(options))),
        spread(manager.control<ConfigMap>("spread").sharded().concurrency(8).reconcile(
            Reconciler{std::bind_front(&Member::reconcile, this)})),
        whole(manager.control<ConfigMap>("whole").reconcile(
            [this](Ref<ConfigMap> map, Context) -> Task<Result<Next>> {
              steps.add(fmt::format("whole {}={}", map->key().text(), map->data.at("value")));
              co_return Next::idle();
            })),
        running(rig.runner.start(manager.run())) {}

  Task<Result<Next>> reconcile(Key key, Context ctx) const {
    const auto map = co_await ctx.find<ConfigMap>(key);
    if (!map) co_return map.error();
    const std::string value = *map ? (*map)->data.at("value") : "none";
    steps.add(fmt::format("spread {}={}", key.text(), value));
    if (value == "event") ctx.event(**map, EventType::normal, "Seen", "it was seen");
    if (value != "slow") co_return Next::idle();
    if (!co_await go.wait()) {
      steps.add("cancelled " + key.text());
      co_return cancelled_error();
    }
    const auto written = co_await ctx.client().apply(Secret{.metadata = {.name = key.name}});
    steps.add(fmt::format("{} {}", written ? "wrote" : "refused", key.text()));
    steps.add(fmt::format("cloud {} {}", ctx.may_write("a call") ? "open" : "shut", key.text()));
    co_return Next::idle();
  }

  [[nodiscard]] std::vector<std::size_t> shards() const { return spread.status().shards; }
  [[nodiscard]] std::vector<std::size_t> held() const { return manager.status().shards.held; }
  [[nodiscard]] bool leads() const { return whole.status().started; }
  [[nodiscard]] bool works() const { return leads() || !shards().empty(); }
};

/// Replicas of one election, on one clock that moves only as fast as they renew their Leases.
struct Fleet : Rig {
  std::shared_ptr<FrozenClock> clock = std::make_shared<FrozenClock>();
  std::map<std::string, Member> members;
  std::string starved;  ///< A Lease whose renewals are not waited for.

  Member& add(const std::string& identity, std::size_t shards, ManagerOptions options = {}) {
    options.election = timing;
    options.election->identity = identity;
    options.election->shards = shards;
    options.clock = clock;
    Member& member = members.try_emplace(identity, *this, std::move(options)).first->second;
    // Its first Lease must not be outrun either, and its caches start after it has tried for one.
    REQUIRE(eventually([&] { return member.manager.status().ready(); }));
    return member;
  }

  [[nodiscard]] std::string holder(const std::string& lease) const {
    return std::string{
        string_at(server.get(kind_of<Lease>(), {"default", lease}), "/spec/holderIdentity")};
  }

  [[nodiscard]] std::vector<Lease> leases() const {
    std::vector<Lease> all;
    for (const Key& key : server.keys(kind_of<Lease>())) {
      const Json lease = server.get(kind_of<Lease>(), key);
      if (!lease.is_null()) all.push_back(must(from_json<Lease>(lease)));
    }
    return all;
  }

  /// Moves time on until `done`.
  void run_until(const std::function<bool()>& done) const {
    const TimePoint start = std::chrono::steady_clock::now();
    for (TimePoint moved = start; !done(); std::this_thread::sleep_for(1ms)) {
      const TimePoint now = std::chrono::steady_clock::now();
      if (now - start > testkit::patience) FAIL("it did not happen");
      // An alarm that was set just as the clock moved is late, and needs it to move again.
      if (!keeps_up() && now - moved < 3s) continue;
      clock->timers.advance(500ms);
      moved = now;
    }
  }

  /// Until the replicas hold this many shards each, in any order, and work on them. Gives the time
  /// until they held them.
  Duration spread_as(const std::multiset<std::size_t>& wanted) const {
    const TimePoint start = clock->now();
    run_until([&] {
      std::multiset<std::size_t> counts;
      for (const auto& [name, member] : members) counts.insert(member.held().size());
      return counts == wanted;
    });
    const Duration took = clock->now() - start;
    run_until([&] {
      return std::ranges::all_of(
          members, [](const auto& one) { return one.second.shards() == one.second.held(); });
    });
    return took;
  }

  /// A ConfigMap whose key falls into this shard.
  Key put_in(std::size_t shard, std::size_t shards, std::string value) {
    Key key{"default", "m"};
    while (shard_of(key, shards) != shard) key.name += 'm';
    server.put(a_map(key.name, std::move(value)));
    return key;
  }

 private:
  [[nodiscard]] bool keeps_up() const {
    return std::ranges::none_of(leases(), [&](const Lease& lease) {
      return members.contains(lease.spec.holder_identity) && lease.metadata.name != starved &&
             lease.spec.renew_time && clock->wall_time() - lease.spec.renew_time->value > 2s;
    });
  }
};

}  // namespace keelson::test::shards
