#include "bench/scenarios/shards.hpp"

#include <fmt/format.h>
#include <keelson/kinds/coordination.hpp>
#include <keelson/kinds/core.hpp>

#include <bitset>
#include <list>
#include <mutex>
#include <thread>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"
#include "bench/scenarios/floor.hpp"
#include "bench/scenarios/replica.hpp"
#include "bench/scenarios/trial.hpp"

namespace keelson::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t replica_count = 4;
constexpr double usual_pace = 2000;

/// Returns as soon as `done`. `count` shows the progress towards `total`.
void await(std::string_view doing, std::uint64_t total, const std::function<std::uint64_t()>& count,
           const std::function<bool()>& done) {
  for (Progress progress{doing, total}; !done(); std::this_thread::sleep_for(10ms)) {
    progress.reached(count());
    if (progress.stalled_for() > 2min)
      throw Failure{fmt::format("there is no progress in {}", doing)};
  }
}

/// Starts that many together, and gives what the largest has added once they have settled.
ReplicaMemory largest_of(std::size_t replicas, const ServerProcess& server,
                         const Options& options) {
  std::list<ReplicaProcess> all;
  while (all.size() < replicas)
    all.emplace_back(server.cluster(), options, fmt::format("of-{}", replicas));
  const auto pods = [&] {
    std::size_t sum = 0;
    for (const ReplicaProcess& replica : all) sum += replica.progress().pods;
    return sum;
  };
  const auto settled = [&](const ReplicaProcess& replica) {
    const ReplicaProgress progress = replica.progress();
    return progress.shards == bench_shards / replicas && progress.backlog == 0;
  };
  await(fmt::format("listing {} Pods in {} replicas", options.count, replicas), options.count, pods,
        [&] { return std::ranges::all_of(all, settled) && pods() == options.count; });

  ReplicaMemory largest;
  for (const ReplicaProcess& replica : all) {
    const ReplicaProgress progress = replica.progress();
    const auto added = [&](std::uint64_t bytes) {
      return bytes - std::min(bytes, progress.rss_bytes_at_start);
    };
    largest = {std::max(largest.pods, progress.pods),
               std::max(largest.added_bytes, added(resident_bytes(replica.pid()))),
               std::max(largest.added_bytes_at_peak, added(peak_resident_bytes(replica.pid())))};
  }
  return largest;
}

/// A replica in this process. The others are only Leases, so that they take none of the machine.
class Handovers {
 public:
  Handovers(const ServerProcess& server, const Options& options)
      : server_(&server),
        options_(&options),
        others_(or_throw(Client::create(runner_.executor(), server.cluster()))),
        manager_(sharded_manager(server.cluster(), options, election)),
        loop_(manager_.control<Pod, Entry>("bench")
                  .sharded()
                  .concurrency(options.concurrency)
                  .reconcile(std::bind_front(&Handovers::reconcile, this))) {
    for (; seated_ < bench_shards; ++seated_) {
      const Lease seat{
          .metadata = {.name = seat_name(seated_), .labels = {{"keelson.dev/election", election}}},
          .spec = {.holder_identity = seat_name(seated_), .lease_duration_seconds = INT32_MAX}};
      or_throw(runner_.run(others_.create(seat)));
    }
    running_ = std::jthread{run_as_shipped, manager_, options.threads};
    await("starting a replica", 1, [] { return 0; }, [this] { return manager_.status().ready(); });
  }

  /// While others hold every shard.
  Measurement pass_over(const Schedule& events) {
    const auto heard = [this] { return manager_.status().watches.front().events; };
    const Duration cpu = cpu_time();
    const TimePoint start = now();
    server_->give({.schedule = events.starting(start)});
    await(fmt::format("passing over {} events", events.events), events.events, heard,
          [&] { return heard() == events.events; });
    Measurement result = Measurement::of(events.events, now() - start);
    result.cpu_us_per_operation = microseconds_each(cpu_time() - cpu, events.events);
    return result;
  }

  /// Has others leave until there are this many replicas, and waits until it has its new share.
  void shrink_to(std::size_t replicas) {
    while (seated_ >= replicas)
      or_throw(runner_.run(others_.remove<Lease>({.name = seat_name(--seated_)})));
    const std::size_t before = loop_.status().cached_objects;
    await(
        fmt::format("taking a share of {} replicas'", replicas), options_->count / replicas,
        [this] { return loop_.status().cached_objects + fresh_; },
        [&] {
          const ControllerStatus status = loop_.status();
          return status.shards.size() == bench_shards / replicas &&
                 fresh_ >= status.cached_objects - before;
        });
    fresh_ = 0;
  }

  /// From now on, times the reconciles of the shards that it holds now.
  void start_timing(const Schedule& events) {
    const std::scoped_lock lock{mutex_};
    for (const std::size_t shard : loop_.status().shards) timed_.set(shard);
    schedule_ = events;
    server_->give({.schedule = events});
  }

  Measurement timed(const std::function<void()>& phase) {
    const TimePoint start = now();
    phase();
    const std::scoped_lock lock{mutex_};
    const Delays delays = std::exchange(delays_, {});
    Measurement result = Measurement::of(delays.count(), now() - start);
    result.latency = delays.latency();
    result.rss_bytes = resident_bytes();
    return result;
  }

 private:
  static constexpr const char* election = "handovers";
  static std::string seat_name(std::size_t index) {
    return fmt::format("{}-replica-{}", election, index);
  }

  Task<Result<Next>> reconcile(Ref<Entry> pod, Context /*context*/) {
    const std::uint32_t revision = number_in(pod->label(revision_label).value_or(""));
    const std::size_t index = number_in(pod->label(index_label).value_or(""));
    if (!reconciled_.at(index)) ++fresh_;
    reconciled_[index] = true;
    const std::scoped_lock lock{mutex_};
    if (timed_[shard_of_namespace(pod->ns(), bench_shards)] && revision >= schedule_.first)
      delays_.add(now() - schedule_.due(revision));
    co_return Next::idle();
  }

  const ServerProcess* server_;
  const Options* options_;
  testkit::Runner runner_;
  Client others_;
  std::size_t seated_ = 0;
  std::vector<bool> reconciled_ = std::vector<bool>(options_->count);
  std::atomic<std::size_t> fresh_ = 0;  // Pods that have had their first reconcile in this phase.

  std::mutex mutex_;
  std::bitset<max_shards> timed_;
  Schedule schedule_;
  Delays delays_;

  Manager manager_;
  Controller loop_;
  std::jthread running_;
};

}  // namespace

Report run_shards(const Options& options) {
  const ServerProcess server{{options.population(), options.server_latency_ms}};
  Report report{.options = options};
  report.replica_alone = largest_of(1, server, options);
  report.replica_of_four = largest_of(replica_count, server, options);

  Handovers replica{server, options};
  const Schedule flood{.first = 1, .events = options.events};
  report.floor = measure_floor(server.cluster(), flood,
                               options.no_protobuf ? Encoding::json : Encoding::protobuf);
  report.top_rate = replica.pass_over(flood);
  report.top_rate_floors =
      report.top_rate->cpu_us_per_operation.value_or(0) / report.floor->cpu_us_per_event;
  if (options.seconds == 0) return report;

  replica.shrink_to(replica_count);
  // It lasts until the server is ended.
  const Schedule steady{.first = flood.end(),
                        .events = UINT32_MAX - flood.end(),
                        .per_second = options.rate > 0 ? options.rate : usual_pace};
  replica.start_timing(steady.starting(now() + 100ms));
  report.paced =
      replica.timed([&] { std::this_thread::sleep_for(100ms + from_seconds(options.seconds)); });
  report.handover = replica.timed([&] { replica.shrink_to(replica_count - 1); });
  return report;
}

}  // namespace keelson::bench
