#include "actors/manager/manager_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace keelson {
namespace detail {
namespace {

/// Far longer than any turn on a healthy strand, even on a starved machine.
constexpr std::chrono::minutes stall_limit{2};

HealthCheck caches_check(const std::vector<WatchStatus>& watches) {
  std::vector<std::string> problems;
  for (const WatchStatus& watch : watches) {
    // A cache that has synced stays ready through an outage: a restart would only lose it.
    const bool missing = watch.phase == WatchPhase::absent && !watch.optional;
    if (watch.dynamic || (watch.synced && !watch.refused && !missing)) continue;
    // This process may be that webhook, which its Service reaches only once it is ready.
    if (watch.awaits_conversion) continue;
    problems.push_back(fmt::format("waiting for {}: {}", watch.name,
                                   watch.failure ? watch.failure_text : "listing"));
  }
  return {"caches", fmt::format("{}", fmt::join(problems, "; "))};
}

HealthCheck controllers_check(const std::vector<std::shared_ptr<ControlLoop>>& loops) {
  for (const auto& loop : loops) {
    if (const Duration stalled = loop->stalled_for(); stalled > stall_limit) {
      return {"controllers",
              fmt::format("{} has been blocked for {}", loop->name(), format_duration(stalled))};
    }
  }
  return {"controllers", ""};
}

/// A leader that cannot renew stops by itself. This catches one that is too stuck to do even that.
HealthCheck election_check(const LeaseHold& hold, const ElectionOptions& election, TimePoint now) {
  constexpr std::chrono::seconds leeway{10};
  const TimePoint until = hold.until();
  const bool stuck = until != TimePoint::min() &&
                     now > until - election.renew_deadline + election.lease_duration + leeway;
  return {"leader-election",
          stuck ? "the Lease has run out, and this process has not noticed" : ""};
}

struct WatchSeries {
  Gauge objects, bytes, synced, silence;
  Counter events, relists, errors;

  WatchSeries(const Metrics& metrics, const MetricLabels& labels)
      : objects(metrics.gauge("keelson_watch_objects", "Objects in the cache.", labels)),
        bytes(metrics.gauge("keelson_watch_bytes", "Memory that they take.", labels)),
        synced(metrics.gauge("keelson_watch_synced", "1 once the first list is complete.", labels)),
        silence(metrics.gauge("keelson_watch_silence_seconds",
                              "Time since the server was last heard.", labels)),
        events(metrics.counter("keelson_watch_events_total", "Changes received.", labels)),
        relists(metrics.counter("keelson_watch_relists_total", "Lists after the first.", labels)),
        errors(metrics.counter("keelson_watch_errors_total",
                               "Failed requests and unreadable objects.", labels)) {}

  void update(const WatchStatus& status) const {
    objects.set(static_cast<double>(status.objects));
    bytes.set(static_cast<double>(status.bytes));
    synced.set(status.synced ? 1 : 0);
    silence.set(status.seconds_since_contact);
    events.add(static_cast<double>(status.events) - events.value());
    relists.add(static_cast<double>(status.relists) - relists.value());
    errors.add(static_cast<double>(status.errors) - errors.value());
  }
};

}  // namespace

ManagerStatus ManagerState::status() const {
  ManagerStatus status{.name = options.name,
                       .identity = identity,
                       .dry_run = options.dry_run,
                       .watches = cache.status()};
  if (election_state) {
    status.leadership = election_state->leader.holds() ? Leadership::leading : Leadership::standby;
    status.shards = election_state->status();
  }
  for (const auto& loop : loops) status.controllers.push_back(loop->status());
  status.liveness.push_back(controllers_check(loops));
  if (election_state && options.election) {
    status.liveness.push_back(
        election_check(election_state->leader, *options.election, options.clock->now()));
  }
  status.readiness.push_back(caches_check(status.watches));
  if (!started) status.readiness.push_back({"manager", "it has not started"});
  if (stopping.is_open()) status.readiness.push_back({"manager", "it is stopping"});
  for (const ReadinessCheck& extra : checks) {
    const auto outcome = extra.check();
    status.readiness.push_back({extra.name, outcome ? "" : outcome.error().text()});
  }
  return status;
}

std::shared_ptr<void> export_watch_metrics(const Metrics& metrics, const Cache& cache) {
  std::map<std::string, WatchSeries> series;
  for (const WatchStatus& watch : cache.status()) {
    if (!watch.dynamic)
      series.try_emplace(watch.name, metrics, MetricLabels{{"watch", watch.name}});
  }
  // Dynamic watches are summed, since a series for each would grow without bound.
  const Gauge watches = metrics.gauge("keelson_dynamic_watches", "Watches added while running.");
  const Gauge bytes =
      metrics.gauge("keelson_dynamic_watch_bytes", "Memory that their objects take.");
  return metrics.before_render([series = std::move(series), cache, watches, bytes] {
    std::size_t count = 0;
    std::size_t size = 0;
    for (const WatchStatus& watch : cache.status()) {
      if (watch.dynamic) {
        ++count;
        size += watch.bytes;
      } else {
        series.at(watch.name).update(watch);
      }
    }
    watches.set(static_cast<double>(count));
    bytes.set(static_cast<double>(size));
  });
}

std::shared_ptr<void> export_shard_metrics(const ManagerState& state) {
  if (!state.election_state || state.election_state->sharding.by != ShardBy::ns) return nullptr;
  std::vector<Gauge> gauges;
  gauges.reserve(state.election_state->sharding.count);
  for (std::size_t shard = 0; shard < state.election_state->sharding.count; ++shard) {
    gauges.push_back(state.options.metrics.gauge(
        "keelson_shard_objects", "Objects that are cached because the shard is held.",
        {{"name", state.election().name}, {"shard", std::to_string(shard)}}));
  }
  return state.options.metrics.before_render([gauges, cache = state.cache] {
    std::vector<std::size_t> counts(gauges.size());
    for (const auto& informer : CacheAccess::state(cache).declared) {
      if (informer->shards() == 1) continue;
      for (const auto& [ns, objects] : informer->namespaces())
        counts[shard_of_namespace(ns, counts.size())] += objects;
    }
    for (std::size_t shard = 0; shard < gauges.size(); ++shard)
      gauges[shard].set(static_cast<double>(counts[shard]));
  });
}

}  // namespace detail

bool ManagerStatus::ready() const {
  return std::ranges::all_of(readiness,
                             [](const HealthCheck& check) { return check.problem.empty(); });
}

}  // namespace keelson
