#include "loops/overrides/history.hpp"

#include "support/check.hpp"

#include <algorithm>
#include <random>

namespace keelson::test::override_history {
namespace {

using namespace loops::overrides;

Snapshot snapshot(const std::string& index, std::string hash, std::string latest) {
  return {{.name = "r-" + index,
           .labels = {{parent_label, "r"}, {index_label, index}, {latest_label, latest}}},
          {std::move(hash)}};
}

/// Snapshots `first` to `last`, each with its index as its hash.
std::vector<Snapshot> run_of(int first, int last) {
  std::vector<Snapshot> history;
  for (int index = last; index >= first; --index) {
    history.push_back(
        snapshot(std::to_string(index), std::to_string(index), index == last ? "true" : "false"));
  }
  return history;
}

std::string steps_of(const Plan& plan) {
  std::string text;
  for (const ObjectMeta& old : plan.trim) text += "trim " + old.name + "; ";
  for (const ObjectMeta& old : plan.demote) text += "demote " + old.name + "; ";
  if (plan.promote) text += "promote " + plan.promote->name;
  if (plan.create) text += "create " + std::to_string(*plan.create);
  return text;
}

TEST_CASE("a history gets only the writes that it needs", "[overrides]") {
  struct Row {
    std::string name;
    std::vector<Snapshot> history;
    std::string hash, steps;
    std::size_t limit = 10;
  };
  Snapshot held = snapshot("0", "a", "true");
  held.metadata.finalizers = {"example.com/hold"};
  Snapshot leaving = snapshot("0", "a", "false");
  leaving.metadata.deletion_timestamp = WallTime{};
  Snapshot copy = snapshot("1", "b", "true");
  copy.metadata.name = "z-copy";
  const Snapshot top = snapshot("1", "b", "true");

  const std::vector<Row> rows{
      {"starts at zero", {}, "a", "create 0"},
      {"rests once converged", run_of(0, 2), "2", ""},
      {"an earlier spec is a new snapshot", run_of(0, 1), "0", "demote r-1; create 2"},
      {"10 ranks above 9", run_of(9, 10), "x", "demote r-10; create 11"},
      {"a full history is left whole", run_of(0, 9), "9", ""},
      {"room is made before a create", run_of(0, 9), "x", "trim r-0; demote r-9; create 10"},
      {"a lower limit applies at once", run_of(0, 3), "3", "trim r-0; trim r-1; ", 2},
      {"the highest is never trimmed", run_of(4, 5), "x", "trim r-4; demote r-5; create 6", 1},
      {"a create that was cut short is made", {snapshot("0", "a", "false")}, "b", "create 1"},
      {"or the old one comes back", {snapshot("0", "a", "false")}, "a", "promote r-0"},
      {"a stray latest goes first",
       {snapshot("0", "a", "true"), snapshot("1", "b", "")},
       "b",
       "demote r-0; promote r-1"},
      {"one that outlives its trim is demoted", {held, top}, "b", "trim r-0; demote r-0; ", 1},
      {"one that is leaving is not deleted again", {leaving, top}, "b", "", 1},
      {"a copy ranks below the original", {top, copy}, "b", "demote z-copy; "},
  };
  for (const Row& row : rows) {
    DYNAMIC_SECTION(row.name) {
      CHECK(steps_of(must(decide(row.history, row.hash, row.limit))) == row.steps);
    }
  }
}

TEST_CASE("a bad index stops everything for good", "[overrides]") {
  for (const char* index :
       {"", "x", "-1", "-0", "+1", "1.0", "9223372036854775808", "9223372036854775807"}) {
    const Error error = error_of(decide({snapshot(index, "a", "true")}, "b", 10));
    CHECK(error.terminal);
    CHECK(contains(error.text(), std::string{"snapshot r-"} + index));
  }
}

TEST_CASE("a pass cut short at any write never leaves two latest, and the next mends it",
          "[overrides]") {
  std::mt19937 random{17};
  const std::size_t limit = GENERATE(1U, 2U, 10U);
  std::vector<Snapshot> history;
  const auto latest = [&] {
    return std::ranges::count_if(
        history, [](const Snapshot& each) { return each.metadata.label(latest_label) == "true"; });
  };
  const auto label = [&](const ObjectMeta& which, const char* value) {
    for (Snapshot& each : history) {
      if (each.metadata.name == which.name) each.metadata.labels[latest_label] = value;
    }
  };
  const auto pass = [&](const std::string& hash, long writes) {
    const Plan plan = must(decide(history, hash, limit));
    for (const ObjectMeta& old : plan.trim) {
      if (writes-- <= 0) return;
      std::erase_if(history, [&](const Snapshot& each) { return each.metadata.name == old.name; });
    }
    for (const ObjectMeta& old : plan.demote) {
      if (writes-- <= 0) return;
      label(old, "false");
    }
    if (writes <= 0) return;
    if (plan.promote) label(*plan.promote, "true");
    if (plan.create) history.push_back(snapshot(std::to_string(*plan.create), hash, "true"));
  };

  for (int round = 0; round < 500; ++round) {
    const std::string hash = std::to_string(random() % 3);
    pass(hash, static_cast<long>(random() % 4));
    REQUIRE(latest() <= 1);
    if (random() % 4 != 0) continue;
    pass(hash, 100);
    pass(hash, 100);
    REQUIRE(latest() == 1);
    REQUIRE(history.size() <= limit);
    REQUIRE(history.back().spec.override_hash == hash);
    REQUIRE(steps_of(must(decide(history, hash, limit))).empty());
  }
}

}  // namespace
}  // namespace keelson::test::override_history
