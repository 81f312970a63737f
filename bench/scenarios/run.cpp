#include "bench/scenarios/run.hpp"

#include <malloc.h>

#include <cmath>

#include "bench/scenarios/certificates.hpp"
#include "bench/scenarios/messages.hpp"
#include "bench/scenarios/shards.hpp"
#include "bench/scenarios/trial.hpp"

namespace keelson::bench {
namespace {

void measure_changes(Trial& trial, Report& report) {
  const Options& options = report.options;
  report.floor = trial.floor(options.events);
  report.top_rate = trial.at_top_rate(options.events);
  report.top_rate_floors = *report.top_rate->cpu_us_per_operation / report.floor->cpu_us_per_event;
  if (options.seconds > 0) report.paced = trial.paced(options.pace(report.top_rate->per_second));
}

void measure_relist(Trial& trial, Report& report) {
  const Options& options = report.options;
  report.top_rate = trial.at_top_rate(options.events);
  const auto changed = std::llround(options.changed * static_cast<double>(options.count));
  report.relist = trial.relist(static_cast<std::uint64_t>(std::max(changed, 1LL)));
}

void measure_actors(Trial& trial, Report& report) {
  const Options& options = report.options;
  report.messages = pass_messages(options.events, options.concurrency, options.threads);
  if (options.seconds == 0) return;
  report.top_rate = trial.at_top_rate(options.count);
  report.quiet_alone = trial.quiet_alone();
  report.quiet_in_flood = trial.quiet_in_flood(report.top_rate->per_second);
}

std::size_t default_events(const Options& options) {
  switch (options.scenario) {
    case Scenario::shards:
    case Scenario::events: return 200'000;
    case Scenario::actors: return 10'000'000;
    case Scenario::patch:
    case Scenario::apply:
    case Scenario::relist: return options.count;
    default: return 0;
  }
}

}  // namespace

Result<Options> completed(Options options) {
  const auto fill = [](std::size_t& setting, std::size_t usual) {
    if (setting == 0) setting = usual;
  };
  const bool csr = options.scenario == Scenario::csr;
  fill(options.count, csr ? 1000 : 10'000);
  fill(options.events, default_events(options));
  fill(options.concurrency, csr ? 0 : 16);
  fill(options.threads, csr ? 0 : 1);
  if (options.scenario == Scenario::shards) fill(options.namespaces, 1000);
  options.workloads = std::max(options.workloads, options.namespaces);
  if (options.kubeconfig.empty()) return options;

  if (!csr) {
    return Error{Errc::bad_input,
                 "--kubeconfig is for csr, which drives the shipped loops; the other scenarios "
                 "would fill the cluster with Pods"};
  }
  if (options.server_latency_ms > 0) {
    return Error{Errc::bad_input, "--server-latency is for the simulated server, not a cluster"};
  }
  if (options.count > most_requests_on_a_cluster) {
    return Error{Errc::bad_input, "--count can be at most " +
                                      std::to_string(most_requests_on_a_cluster) + " on a cluster"};
  }
  return options;
}

Report run_scenario(const Options& options) {
  if (options.scenario == Scenario::csr) return run_certificates(options);
  if (options.scenario == Scenario::shards) return run_shards(options);

  if (!options.pods_from.empty()) {
    // The server reads them again. What this leaves on the heap would pass for free memory later.
    std::ignore = PodMaker{options.population()};
    ::malloc_trim(0);
  }
  Trial trial{options};
  Report report{.options = options, .rss_bytes_at_start = resident_bytes()};
  report.sync = trial.sync();
  report.rss_bytes_per_pod =
      growth_each(report.rss_bytes_at_start, *report.sync->rss_bytes, options.count);
  switch (options.scenario) {
    case Scenario::events:
    case Scenario::apply:
    case Scenario::patch: measure_changes(trial, report); break;
    case Scenario::relist: measure_relist(trial, report); break;
    case Scenario::actors: measure_actors(trial, report); break;
    default: break;
  }
  report.peak_rss_bytes = peak_resident_bytes();
  trial.check_cache();
  return report;
}

}  // namespace keelson::bench
