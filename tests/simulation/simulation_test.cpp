#include "simulation/simulation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include "support/catch.hpp"

namespace keelson::simulation {
namespace {

struct Seeds {
  std::uint32_t first = 1;
  std::uint32_t last = 200;
};

/// From KEELSON_SEEDS, as "17" or "1-10000".
Seeds chosen_seeds() {
  const char* given = std::getenv("KEELSON_SEEDS");
  if (given == nullptr) return {};
  std::istringstream text{given};
  Seeds seeds;
  text >> seeds.first;
  seeds.last = seeds.first;
  if (!text.eof() && text.peek() == '-') text.ignore() >> seeds.last;
  if (text.fail() || !text.eof() || seeds.last < seeds.first) {
    throw std::invalid_argument{
        fmt::format(R"(KEELSON_SEEDS is "{}": expected a seed or a range such as 1-200)", given)};
  }
  return seeds;
}

TEST_CASE("under random faults every loop stays safe, converges and then rests", "[seeds]") {
  const Seeds seeds = chosen_seeds();
  std::vector<std::uint32_t> failing;
  PerFault fired;
  std::size_t writes = 0;
  for (std::uint64_t next = seeds.first; next <= seeds.last; ++next) {
    const auto seed = static_cast<std::uint32_t>(next);
    const Outcome outcome = simulate(random_plan(seed));
    for (const auto& [fault, times] : outcome.fired) fired[fault] += times;
    writes += outcome.writes;
    if (seeds.first == seeds.last || (outcome.violation && failing.empty())) {
      fmt::print("The trace of seed {}:\n{}", seed, outcome.trace);
    }
    if (!outcome.violation) continue;
    failing.push_back(seed);
    fmt::print("Seed {0} broke the rule: {1}\n  KEELSON_SEEDS={0} {2} '[seeds]'\n", seed,
               *outcome.violation, "build/tests/test_simulation");
  }
  fmt::print("Seeds {} to {}: {} failed, {} writes checked\n", seeds.first, seeds.last,
             failing.size(), writes);
  INFO("failing seeds: " << fmt::format("{}", fmt::join(failing, " ")));
  CHECK(failing.empty());

  constexpr std::uint32_t enough_for_every_fault = 100;
  for (const Fault fault : every<Fault>()) {
    fmt::print("  {:<17}{:>8}\n", name_of(fault), fired[fault]);
    INFO(name_of(fault));
    if (seeds.last - seeds.first >= enough_for_every_fault) CHECK(fired[fault] > 0);
  }
}

TEST_CASE("a crash after any one write is survived", "[crashes]") {
  for (const Topic topic : every<Topic>()) {
    for (const std::uint32_t seed : {1U, 2U}) {
      Plan plan{.seed = seed, .topics = {topic}};
      const std::size_t writes = simulate(plan).writes;
      REQUIRE(writes > 0);
      for (std::size_t write = 1; write <= writes; ++write) {
        plan.crash_after_write = write;
        Outcome outcome = simulate(plan);
        INFO(name_of(topic) << ", seed " << seed << ", a crash after write " << write);
        if (outcome.violation) {
          fmt::print("{}", outcome.trace);
          FAIL(*outcome.violation << "\nbuild/tests/test_simulation '[crashes]'");
        }
        REQUIRE(outcome.fired[Fault::crash] == 1);
      }
    }
  }
}

TEST_CASE("a seed gives the same trace each time, and no other seed does", "[replay]") {
  std::vector<std::string> traces;
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    traces.push_back(simulate(random_plan(seed)).trace);
  }
  // Backwards, so that each run follows a different past and gets different addresses.
  for (std::uint32_t seed = 20; seed >= 1; --seed) {
    const std::string again = simulate(random_plan(seed)).trace;
    INFO("seed " << seed);
    const bool replays = again == traces[seed - 1];
    CHECK(replays);
    CHECK(std::ranges::count(traces, again) == 1);
  }
}

}  // namespace
}  // namespace keelson::simulation
