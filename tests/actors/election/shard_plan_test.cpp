#include "actors/election/shard_plan.hpp"
#include "support/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <random>

namespace keelson::test::shard_plans {
namespace {

using namespace std::chrono_literals;
using detail::ShardMove;
using detail::ShardPhase;
using detail::Slot;
using Names = std::vector<std::string>;

TEST_CASE("the key hash and the Leases' names never change", "[shards]") {
  CHECK(shard_of({"default", "web"}, 64) == 2);
  CHECK(shard_of({"default", "web"}, 7) == 5);
  CHECK(shard_of({"", "node-1"}, 64) == 23);
  CHECK(shard_of({"", "node-1"}, 61) == 41);
  CHECK(shard_of({"team-a", "caf\xc3\xa9"}, 63) == 62);
  CHECK(lease_names({.name = "k"}) == Names{"k"});
  CHECK(lease_names({.name = "k", .shards = 2}) ==
        Names{"k", "k-shard-0", "k-shard-1", "k-replica-0", "k-replica-1"});
  CHECK(detail::shard_declaration({.name = "k", .identity = "me", .shards = 2}, false) ==
        json(R"({"labels":{"keelson.dev/election":"k"},
                 "annotations":{"keelson.dev/shards":"2","keelson.dev/shards-set-by":"me"}})"));
  CHECK(detail::election_label_value(std::string(64, 'a')) ==
        std::string(46, 'a') + "-a5eb12dae6b009e4");
  CHECK(detail::slot_named("k", "k-replica-12") == Slot{Slot::Sort::seat, 12});
  for (const char* other : {"k", "k-shard-", "k-shard-01", "k-shard-1x", "kk-shard-1", ""})
    CHECK_FALSE(detail::slot_named("k", other));
}

TEST_CASE("names that differ by a digit fall evenly", "[shards]") {
  const std::size_t shards = GENERATE(2U, 3U, 16U, 64U);
  std::vector<int> counts(shards);
  for (std::size_t index = 0; index < shards * 1000; ++index)
    ++counts[shard_of({"default", fmt::format("web-{}", index)}, shards)];
  CHECK(std::ranges::min(counts) > 850);
  CHECK(std::ranges::max(counts) < 1150);
}

TEST_CASE("only the leader's own declaration puts a number of shards in force", "[shards]") {
  using detail::Sharding;
  const auto in_force = [](const char* holder, const char* declared) {
    return detail::shards_in_force(
        {.metadata = {.annotations = {{detail::shards_annotation, declared},
                                      {detail::shards_author_annotation, "a"}}},
         .spec = {.holder_identity = holder}});
  };
  CHECK(in_force("a", "3") == Sharding{3});
  CHECK(in_force("", "3") == Sharding{3});
  CHECK(in_force("a go process", "3") == Sharding{});
  CHECK(in_force("a", "3 by namespace") == Sharding{3, ShardBy::ns});
  for (const char* unclear :
       {"changing", "", "0", "-3", "3x", "3 by label", "99999999999999999999"})
    CHECK_FALSE(in_force("a", unclear));
  CHECK(detail::shards_in_force({}) == Sharding{});

  CHECK_FALSE(detail::must_outwait(Sharding{1}, {3}));
  CHECK_FALSE(detail::must_outwait(Sharding{3}, {3}));
  CHECK(detail::must_outwait(Sharding{3}, {1}));
  CHECK(detail::must_outwait(Sharding{3}, {4}));
  CHECK(detail::must_outwait(std::nullopt, {1}));
  CHECK(detail::must_outwait(Sharding{3}, {3, ShardBy::ns}));

  CHECK(detail::check_election({.shards = 0}).is(Errc::bad_input));
  CHECK(detail::check_election({.shards = max_shards + 1}).is(Errc::bad_input));
  CHECK(detail::check_election({.name = std::string(250, 'a'), .shards = 2}).is(Errc::bad_input));
}

std::vector<std::ptrdiff_t> counts_of(const Names& replicas, const Names& holders) {
  std::vector<std::ptrdiff_t> counts;
  for (const std::string& replica : replicas)
    counts.push_back(std::ranges::count(holders, replica));
  return counts;
}

bool is_even(const Names& replicas, const Names& holders) {
  const auto counts = counts_of(replicas, holders);
  return std::ranges::max(counts) - std::ranges::min(counts) <= 1 &&
         std::ranges::all_of(holders, [&](const std::string& holder) {
           return std::ranges::count(replicas, holder) == 1;
         });
}

TEST_CASE("a spread is even, moves the fewest, and stands while it is carried out", "[shards]") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    Names replicas;
    for (std::size_t left = 1 + (random() % 7); left > 0; --left)
      replicas.push_back(std::to_string(replicas.size()));
    Names holders(1 + (random() % 24));
    const std::size_t former = 1 + (random() % 8);
    for (std::string& holder : holders)
      holder = random() % 5 == 0 ? "" : std::to_string(random() % former);

    const Names wanted = detail::spread_shards(replicas, holders);
    REQUIRE(is_even(replicas, wanted));

    // Each can keep its even share, and as many as there are odd shards can keep one more.
    const std::ptrdiff_t share = std::ssize(holders) / std::ssize(replicas);
    std::ptrdiff_t odd = std::ssize(holders) % std::ssize(replicas);
    std::ptrdiff_t could_stay = 0;
    for (const std::ptrdiff_t held : counts_of(replicas, holders))
      could_stay += std::min(held, share + (held > share && odd-- > 0 ? 1 : 0));
    std::ptrdiff_t stay = 0;
    for (std::size_t shard = 0; shard < holders.size(); ++shard)
      stay += holders[shard] == wanted[shard] ? 1 : 0;
    REQUIRE(stay == could_stay);

    while (holders != wanted) {
      const std::size_t shard = random() % holders.size();
      if (holders[shard] == wanted[shard]) continue;
      holders[shard] = holders[shard].empty() ? wanted[shard] : "";
      REQUIRE(detail::spread_shards(replicas, holders) == wanted);
    }
  }
}

/// Replicas that follow their plans, with no watch to hurry them, over Leases in a map.
class Model {
 public:
  static constexpr Duration tick = 500ms;

  Model(std::size_t shards, unsigned seed)
      : options_{.name = "k", .shards = shards}, random_(seed) {
    leases_["k"].metadata = {.name = "k",
                             .annotations = {{detail::shards_annotation, std::to_string(shards)}}};
  }

  /// One replica comes, stops, is killed, or freezes between its list and its writes.
  void disturb() {
    const auto pick = replicas_.size() < 2 ? 0 : random_() % 4;
    if (pick == 0) {
      ElectionOptions own = options_;
      own.identity = fmt::format("r{}", random_());
      replicas_.push_back({own, detail::ShardPlan{own}, std::vector<Hold>(options_.shards)});
      return;
    }
    const auto victim =
        std::next(replicas_.begin(), static_cast<int>(random_() % replicas_.size()));
    if (pick == 1) victim->leaving = true;
    if (pick == 2) replicas_.erase(victim);
    if (pick == 3) victim->frozen_until = now_ + std::chrono::seconds{random_() % 25};
  }

  void run_for(Duration period) {
    for (const TimePoint end = now_ + period; now_ < end; now_ += tick) {
      for (Replica& replica : replicas_) look(replica);
      for (Replica& replica : replicas_) act(replica);
      for (std::size_t shard = 0; shard < options_.shards; ++shard) {
        if (workers_on(shard).size() > 1) FAIL("two replicas work on shard " << shard);
      }
      std::erase_if(replicas_, [](const Replica& replica) { return replica.gone; });
    }
  }

  void thaw() {
    for (Replica& replica : replicas_) replica.frozen_until = now_;
  }

  void check_settled() const {
    Names alive;
    for (const Replica& replica : replicas_) alive.push_back(replica.options.identity);
    Names holders;
    for (std::size_t shard = 0; shard < options_.shards; ++shard) {
      const Names workers = workers_on(shard);
      holders.push_back(workers.empty() ? "" : workers[0]);
    }
    if (alive.empty()) return;
    REQUIRE(is_even(alive, holders));
    REQUIRE(leases_.size() == 1 + options_.shards + std::min(alive.size(), options_.shards));
  }

 private:
  struct Hold {
    ShardPhase phase = ShardPhase::none;
    TimePoint until;
  };
  struct Replica {
    ElectionOptions options;
    detail::ShardPlan plan;
    std::vector<Hold> holds;
    std::vector<ShardMove> moves;
    TimePoint asked, frozen_until;
    bool leaving = false;
    bool gone = false;
  };

  [[nodiscard]] Names workers_on(std::size_t shard) const {
    Names workers;
    for (const Replica& replica : replicas_) {
      if (replica.holds[shard].until > now_) workers.push_back(replica.options.identity);
    }
    return workers;
  }

  void look(Replica& replica) {
    const bool due = now_ >= replica.asked + options_.retry_period ||
                     now_ >= replica.plan.next_expiry(replica.asked);
    if (!due || !replica.moves.empty()) return;
    replica.asked = now_;
    std::vector<Lease> listed;
    for (const auto& [name, lease] : leases_) listed.push_back(lease);
    replica.plan.observe(listed, now_);
    detail::ReplicaState state{.willing = !replica.leaving, .renewal_due = true};
    for (Hold& hold : replica.holds) {
      if (hold.until <= now_) hold = {};
      if (hold.phase == ShardPhase::draining) hold.phase = ShardPhase::drained;
      state.phases.push_back(hold.phase);
    }
    replica.moves = replica.plan.moves(state, now_);
    replica.gone = replica.leaving && replica.moves.empty();
  }

  void act(Replica& replica) {
    if (now_ < replica.frozen_until) return;
    for (const auto& [verb, slot] : std::exchange(replica.moves, {})) {
      Hold of_a_seat;
      Hold& hold = slot.sort == Slot::Sort::shard ? replica.holds[slot.index] : of_a_seat;
      if (verb == ShardMove::Verb::hand_over) {
        hold.phase = ShardPhase::draining;
      } else if (verb != ShardMove::Verb::claim) {
        hold = {};
        if (verb == ShardMove::Verb::remove) write(replica, slot, false);
      } else if (write(replica, slot, true) &&
                 (hold.phase == ShardPhase::none || hold.until > now_)) {
        hold = {std::max(hold.phase, ShardPhase::working), replica.asked + options_.renew_deadline};
      }
    }
  }

  /// Like the API server, it refuses unless the Lease is as the replica saw it.
  bool write(const Replica& replica, Slot slot, bool claim) {
    const std::string name = detail::slot_name("k", slot);
    const Lease* seen = replica.plan.lease(slot);
    const auto stored = leases_.find(name);
    if (stored != leases_.end() && (seen == nullptr || seen->metadata != stored->second.metadata))
      return false;
    leases_.erase(name);
    if (!claim) return true;
    const WallTime wall{std::chrono::microseconds{++version_}};
    leases_[name] = {.metadata = {.name = name, .resource_version = std::to_string(version_)},
                     .spec = detail::claimed(std::nullopt, replica.options, wall)};
    return true;
  }

  ElectionOptions options_;
  std::mt19937 random_;
  TimePoint now_{1h};
  std::map<std::string, Lease> leases_;
  int version_ = 0;
  std::list<Replica> replicas_;
};

TEST_CASE("replicas never share a shard, and settle within two lease durations", "[shards]") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Model model{2 + (seed % 9), seed};
    for (unsigned storm = 0; storm < 4; ++storm) {
      for (unsigned blow = 0; blow < 4; ++blow) {
        model.run_for(Model::tick * ((seed + storm) * blow % 37));
        model.disturb();
      }
      if (storm % 2 == 0) {
        model.run_for(25s);
        model.disturb();
      }
      model.thaw();
      model.run_for(2 * ElectionOptions{}.lease_duration);
      model.check_settled();
    }
  }
}

}  // namespace
}  // namespace keelson::test::shard_plans
