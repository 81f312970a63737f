#include "bench/run.hpp"

#include <fmt/format.h>
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>

#include <algorithm>

#include "bench/pod_loop.hpp"
#include "bench/pods.hpp"
#include "bench/server.hpp"
#include "bench/usage.hpp"

namespace keelson::bench {
namespace {

using namespace std::chrono_literals;

void progress(const std::string& doing) { fmt::print(stderr, "{}\n", doing); }

double seconds_in(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

ManagerOptions manager_options(const Options& options) {
  return {.name = "keelson-bench",
          .watch_tuning = {.streaming_lists = !options.paged},
          .log = Logger{LogFormat::text, LogLevel::warning}};
}

/// A manager with the shipped defaults and one loop, taken through the phases of a scenario.
class Trial {
 public:
  Trial(const Options& options, const ServerProcess& server)
      : options_(options),
        server_(&server),
        loop_(options),
        runner_(options.threads),
        manager_(server.cluster(), manager_options(options)),
        pods_(manager_.watch<Pod>()) {
    manager_.control<Pod, Entry>("bench")
        .concurrency(options.concurrency)
        .reconcile([this](Ref<Entry> pod, Context context) {
          return loop_.reconcile(std::move(pod), std::move(context));
        });
  }

  Measurement sync() {
    const TimePoint start = now();
    loop_.expect_list(start);
    return measure(start, [&] { running_ = runner_.start(manager_.run()); });
  }

  Measurement at_top_rate() {
    Schedule schedule = next_events(options_.events);
    server_->prepare(schedule);
    return measure_events(schedule, [&](const Schedule& /*timed*/) { server_->release(); });
  }

  Measurement paced(double per_second) {
    constexpr double longest_seconds = 10;
    const auto in_time = static_cast<std::uint64_t>(per_second * longest_seconds);
    Schedule schedule = next_events(std::clamp<std::uint64_t>(in_time, 1, options_.events));
    schedule.per_second = per_second;
    return measure_events(schedule, [&](const Schedule& timed) { server_->play(timed); });
  }

  /// Shows on a sample that the memory figures are for whole objects.
  void check_cache() const {
    const std::size_t step = std::max<std::size_t>(1, options_.count / 997);
    for (std::size_t index = 0; index < options_.count; index += step) {
      const Object served{parse_json(pod_text(index, options_.workloads)).value()};
      const Ref<Entry> entry = pods_.entry(served.key());
      const Object cached = entry ? entry->as<Object>().value() : Object{};
      for (const char* part : {"/spec", "/status", "/metadata/annotations"}) {
        const Json* held = find_at(cached.json, part);
        if (held != nullptr && *held == *find_at(served.json, part)) continue;
        throw std::runtime_error{fmt::format("the cache lost {} of {}", part, served.key().text())};
      }
    }
  }

 private:
  Schedule next_events(std::uint64_t events) {
    return {.first = std::exchange(next_event_, next_event_ + events), .events = events};
  }

  Measurement measure_events(Schedule schedule, const std::function<void(const Schedule&)>& begin) {
    // A paced run starts a little later, so that the order has reached the server by then.
    const TimePoint start = now() + (schedule.per_second > 0 ? 100ms : 0ms);
    schedule.start_ns = nanoseconds_of(start);
    loop_.expect(schedule);
    return measure(start, [&] { begin(schedule); });
  }

  Measurement measure(TimePoint start, const std::function<void()>& begin) {
    const Duration cpu = cpu_time();
    const Duration server_cpu = server_->cpu_time();
    begin();
    // No reconcile runs until the first list is complete.
    const auto stall = 30s + 500us * options_.count;
    const PodLoop::Tally tally = loop_.finish(std::chrono::duration_cast<Duration>(stall)).value();

    const std::uint64_t operations = tally.writes > 0 ? tally.writes : tally.events;
    const auto each = [&](Duration total) {
      return 1e6 * seconds_in(total) / static_cast<double>(operations);
    };
    const double seconds = seconds_in(tally.finished - start);
    return {.operations = operations,
            .reconciles = tally.reconciles,
            .seconds = seconds,
            .per_second = static_cast<double>(operations) / seconds,
            .cpu_us_per_operation = each(tally.cpu_at_finish - cpu),
            .server_cpu_us_per_operation = each(server_->cpu_time() - server_cpu),
            .latency = tally.latency,
            .rss_bytes = resident_bytes()};
  }

  Options options_;
  const ServerProcess* server_;
  PodLoop loop_;
  testkit::Runner runner_;
  Manager manager_;
  Store<Pod> pods_;
  std::optional<testkit::Background> running_;
  std::uint64_t next_event_ = 1;
};

}  // namespace

Report run_scenario(const Options& options) {
  progress(fmt::format("making {} Pods", options.count));
  const ServerProcess server{options};
  Trial trial{options, server};
  Report report{.options = options, .rss_bytes_at_start = resident_bytes()};

  progress("listing them");
  report.sync = trial.sync();
  report.rss_bytes_per_pod = (report.sync.rss_bytes - report.rss_bytes_at_start) / options.count;

  if (options.scenario != Scenario::sync) {
    progress(fmt::format("sending {} events at once", options.events));
    report.top_rate = trial.at_top_rate();
    const double rate = options.rate > 0 ? options.rate : report.top_rate->per_second / 2;
    progress(fmt::format("sending {:.0f} events a second", rate));
    report.paced = trial.paced(rate);
  }
  report.peak_rss_bytes = peak_resident_bytes();
  trial.check_cache();
  return report;
}

}  // namespace keelson::bench
