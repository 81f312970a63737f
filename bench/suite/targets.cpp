#include "bench/suite/targets.hpp"

#include <fmt/format.h>
#include <keelson/manager.hpp>
#include <keelson/testkit/process.hpp>

#include <algorithm>
#include <iterator>
#include <sstream>
#include <thread>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {

ScenarioQueue::ScenarioQueue(const Plan& plan) : pods_from_(plan.pods_from) {
  const auto pods = [&](std::size_t count) { return fmt::format("--count {}", plan.sized(count)); };
  // With one event for each Pod none can merge, so every event costs a reconcile.
  const auto each_once = [&](std::size_t count) {
    return fmt::format("{} --events {}", pods(count), plan.sized(count));
  };
  const std::string paced = fmt::format(" --seconds {}", plan.sized_seconds(3));
  const std::string every_cpu =
      fmt::format(" --threads {}", std::min<std::size_t>(usable_cpus(), 256));
  const std::string events = "events " + each_once(100'000) + paced;
  const std::string spec = "events --read-spec --seconds 0 " + each_once(50'000);
  const std::string scale = fmt::format("events --seconds 0 --events {} ", plan.sized(100'000));
  const std::string actors = fmt::format("actors --read-spec {} --events {}{}", pods(10'000),
                                         plan.sized(10'000'000), paced);
  const std::vector<Run> variants{
      {Part::relist, Variant::relist_tenth, "relist " + pods(150'000)},
      {Part::relist, Variant::relist_all, "relist --changed 1 " + pods(150'000)},
      {Part::distinct, Variant::similar, "sync " + pods(10'000)},
      {Part::distinct, Variant::distinct, "sync --distinct " + pods(10'000)},
      {Part::scale, Variant::small, scale + pods(100'000)},
      {Part::scale, Variant::large, scale + pods(1'000'000)},
      {Part::patch, Variant::patch, "patch --seconds 0 " + pods(30'000)},
      {Part::patch, Variant::apply, "apply --seconds 0 " + pods(10'000)},
      {Part::events, Variant::json, "events --no-protobuf --seconds 0 " + each_once(100'000)},
      {Part::events, Variant::events, events + every_cpu, true},
      {Part::events, Variant::events_one_thread, events, true},
      {Part::events, Variant::spec, spec + every_cpu},
      {Part::events, Variant::spec_one_thread, spec},
      {Part::actors, Variant::actors, actors + every_cpu, true},
      {Part::actors, Variant::actors_one_thread, actors, true}};

  for (const bool takes_latency : {false, true}) {
    for (std::size_t round = 0; round < plan.runs; ++round) {
      std::ranges::copy_if(variants, std::back_inserter(runs_), [&](const Run& run) {
        return plan.has(run.part) && run.takes_latency == takes_latency;
      });
    }
  }
}

bool ScenarioQueue::next_tolerates_company() const {
  return !runs_.empty() && !runs_.front().takes_latency;
}

ScenarioRun ScenarioQueue::run_next() {
  const Run run = std::move(runs_.front());
  runs_.pop_front();
  testkit::Command command{.args = {"/proc/self/exe", "--json"}};
  std::istringstream words{run.arguments};
  command.args.insert(command.args.end(), std::istream_iterator<std::string>{words}, {});
  if (!pods_from_.empty() && run.variant != Variant::distinct)
    command.args.push_back("--pods-from=" + pods_from_);

  Progress progress{fmt::format("keelson-bench {} ({} more to run)", run.arguments, runs_.size()),
                    0};
  const testkit::Process child{command};
  while (child.running()) {
    progress.reached(0);
    std::this_thread::sleep_for(Progress::interval);
  }
  const testkit::Exit exit = child.wait();
  if (exit.code != 0) throw Failure{fmt::format("it ended with code {}: {}", exit.code, exit.err)};
  return {run.part, run.variant, or_throw(from_text<Report>(exit.out))};
}

}  // namespace keelson::bench
