#include "soak/soak.hpp"

#include <cstdlib>
#include <iostream>
#include "soak/faults.hpp"

namespace keelson::test::soak {
namespace {

using namespace std::chrono_literals;

/// Runs rounds of faults, and prints what happens as it goes.
class Rounds {
 public:
  explicit Rounds(Soak& soak) : soak_(&soak) {}

  [[nodiscard]] Duration elapsed() const { return std::chrono::steady_clock::now() - began_; }
  [[nodiscard]] const std::vector<Footprint>& footprints() const { return footprints_; }

  void run(const std::vector<Fault>& faults) {
    for (const Fault& fault : faults) {
      fault.inflict(*soak_);
      const auto took = std::chrono::ceil<std::chrono::seconds>(soak_->catch_up());
      say(fmt::format("  {}: caught up within {} s", fault.name, took.count()));
      soak_->work_for(soak_->pace.fault);
    }
    const Footprint& held = footprints_.emplace_back(soak_->take_footprint());
    say(fmt::format("round {}: {} moves so far; RSS {} KiB, at most {}; {} to {} descriptors",
                    footprints_.size(), soak_->workload.moves(), held.median_rss_kib,
                    held.most_rss_kib, held.fewest_descriptors, held.most_descriptors));
  }

  void finish() const {
    soak_->drain();
    say(fmt::format("nothing lost: all {} moves were verified", soak_->workload.verified()));
    for (const auto& [loop, count] : soak_->workload.tally()) {
      say(fmt::format("  {}: {} outcomes", loop, count));
    }
    say("what keelson's requests were answered with:");
    for (const auto& [status, count] : soak_->keelson.responses()) {
      say(fmt::format("  {}: {}", status, count));
    }
    CHECK(soak_->keelson.process().terminate().code == 0);
  }

  void say(const std::string& line) const {
    const auto seconds = elapsed() / 1s;
    std::cout << fmt::format("{:3}:{:02}  {}\n", seconds / 60, seconds % 60, line) << std::flush;
  }

 private:
  Soak* soak_;
  TimePoint began_ = std::chrono::steady_clock::now();
  std::vector<Footprint> footprints_;
};

TEST_CASE("every loop loses nothing in one brisk round of faults", "[soak]") {
  Soak soak{{.population = 6, .step = 400ms, .fault = 1s}};

  // The inspection can tell: until keelson runs, it finds fault with each of the loops.
  std::set<std::string> behind;
  for (const Finding& finding : soak.workload.outstanding()) behind.insert(finding.loop);
  CAPTURE(behind);
  CHECK(behind.size() == 11);

  soak.start();
  std::vector<Fault> faults = all_faults();
  std::erase_if(faults, [](const Fault& fault) { return fault.slow; });
  Rounds rounds{soak};
  rounds.run(faults);
  rounds.finish();
}

// `./dev soak` runs this one.
TEST_CASE("every loop loses nothing and leaks nothing in a long run of faults", "[.long]") {
  const char* minutes = std::getenv("KEELSON_SOAK_MINUTES");
  REQUIRE(minutes != nullptr);
  const Duration length = std::chrono::minutes{std::stoi(minutes)};

  Soak soak{{.population = 30, .step = 1500ms, .fault = 12s}};
  soak.start();
  Rounds rounds{soak};
  for (Duration longest{}; rounds.elapsed() + longest < length;) {
    const Duration before = rounds.elapsed();
    rounds.run(all_faults());
    longest = std::max(longest, rounds.elapsed() - before);
  }
  while (rounds.elapsed() < length) soak.work_for(soak.pace.step);
  rounds.finish();

  if (rounds.footprints().size() < rounds_to_judge) {
    rounds.say(fmt::format("growth is not judged in fewer than {} rounds", rounds_to_judge));
    return;
  }
  const std::vector<std::string> leaks = leaks_in(rounds.footprints());
  CAPTURE(leaks);
  REQUIRE(leaks.empty());
  rounds.say(fmt::format("flat: the last round is within {} KiB and {} descriptors of the second",
                         allowed_rss_kib, allowed_descriptors));
}

}  // namespace
}  // namespace keelson::test::soak
