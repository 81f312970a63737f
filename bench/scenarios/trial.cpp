#include "bench/scenarios/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "bench/common/failure.hpp"
#include "bench/scenarios/floor.hpp"

namespace keelson::bench {
namespace {

using namespace std::chrono_literals;

constexpr double trickle_per_second = 500;

Work work_of(const Options& options) {
  if (options.scenario == Scenario::patch) return Work::patch;
  if (options.scenario == Scenario::apply) return Work::apply;
  return options.read_spec ? Work::read_spec : Work::read_metadata;
}

/// A template may spell out what a server's JSON leaves out, and the reverse.
Json without_zeros(const Json* json) {
  JsonObject kept;
  const auto keep = [&](std::string_view name, const Json& value) {
    if (Json rest = without_zeros(&value); !rest.is_null()) kept[name] = std::move(rest);
  };
  if (json == nullptr || *json == "" || *json == 0 || *json == false) return nullptr;
  if (!json->is_structured()) return *json;
  if (const JsonArray* list = json->if_array()) {
    for (std::size_t index = 0; index < list->size(); ++index)
      keep(std::to_string(index), (*list)[index]);
  } else {
    for (const auto& [name, value] : json->get_object()) keep(name, value);
  }
  return kept.empty() ? Json() : Json(std::move(kept));
}

}  // namespace

void run_as_shipped(const std::stop_token& over, const Manager& manager, std::size_t threads) {
  const std::stop_callback stopper{over, [&] { manager.stop(); }};
  const int code = run_until_signal(manager, {.threads = threads});
  // There is nothing to clean up: the server ends with this process.
  if (!over.stop_requested()) std::_Exit(code == 0 ? 128 + SIGINT : code);
}

Trial::Trial(const Options& options)
    : options_(options),
      server_({options.population(), options.server_latency_ms}),
      busy_{Lane::busy, {options.count, work_of(options)}},
      manager_(server_.cluster(), {.name = "keelson-bench",
                                   .watch_tuning = {.streaming_lists = !options.paged},
                                   .log = Logger{LogFormat::text, LogLevel::warning},
                                   .protobuf = !options.no_protobuf}),
      pods_(manager_.watch(Kind{"v1", "Pod"})) {
  busy_.loop.install(manager_, "bench", {}, options.concurrency);
  if (options.scenario != Scenario::actors) return;
  quiet_.loop.install(manager_, "quiet", {.labels = std::string{quiet_selector}}, 1);
}

Trial::Underway Trial::begin(Track& track, Verb verb, std::uint64_t events, double per_second) {
  // A paced phase starts a little later, so that the order has reached the server by then.
  const Schedule schedule =
      Schedule{.first = track.next_event, .events = events, .per_second = per_second}.starting(
          now() + (per_second > 0 ? 100ms : 0ms));
  track.next_event = schedule.end();
  if (schedule.end() > UINT32_MAX) throw Failure{"a run cannot have so many events"};
  track.loop.expect(schedule);
  const Underway phase{&track, schedule, cpu_time(), server_.cpu_time()};
  server_.give({verb, track.lane, schedule});
  return phase;
}

Measurement Trial::finish(const Underway& phase, std::string_view doing, std::uint64_t operations) {
  // No reconcile runs until a list is complete, and a slow server is asked for each page.
  const double pages = options_.paged ? static_cast<double>(options_.count) / 500 : 0;
  const Duration stall = 30s + 500us * static_cast<std::int64_t>(options_.count) +
                         from_seconds((5 + pages) * options_.server_latency_ms / 1000);
  const PodLoop::Tally tally = phase.track->loop.finish(doing, stall);
  if (operations == 0) operations = tally.writes > 0 ? tally.writes : tally.events;

  Measurement result = Measurement::of(operations, tally.finished - phase.schedule.start());
  result.reconciles = tally.reconciles;
  result.cpu_us_per_operation = microseconds_each(tally.cpu_at_finish - phase.cpu, operations);
  result.server_cpu_us_per_operation =
      microseconds_each(server_.cpu_time() - phase.server_cpu, operations);
  result.rss_bytes = resident_bytes();
  if (phase.schedule.per_second > 0) {
    result.latency = tally.latency;
    result.server_lateness = server_.lateness(phase.track->lane);
  }
  return result;
}

Measurement Trial::sync() {
  const Underway phase{&busy_, Schedule{}.starting(now()), cpu_time(), server_.cpu_time()};
  busy_.loop.expect_list(phase.schedule.start());
  running_ = std::jthread{run_as_shipped, manager_, options_.threads};
  const Measurement result = finish(phase, fmt::format("listing {} Pods", options_.count));
  if (options_.scenario == Scenario::actors) {
    std::ignore = finish({.track = &quiet_}, "listing the quiet loop's");
  }
  return result;
}

Floor Trial::floor(std::uint64_t events) const {
  return measure_floor(server_.cluster(), {.first = busy_.next_event, .events = events},
                       options_.no_protobuf ? Encoding::json : Encoding::protobuf);
}

Measurement Trial::at_top_rate(std::uint64_t events) {
  return finish(begin(busy_, Verb::play, events, 0),
                fmt::format("sending {} events at once", events));
}

Measurement Trial::paced(double per_second) {
  return finish(begin(busy_, Verb::play, options_.paced_events(per_second), per_second),
                fmt::format("sending {:.0f} events a second", per_second));
}

Measurement Trial::relist(std::uint64_t changed) {
  return finish(begin(busy_, Verb::hide, changed, 0),
                fmt::format("listing again, with {} changed", changed), options_.count);
}

Measurement Trial::trickle(std::string_view doing) {
  const double per_second = options_.rate > 0 ? options_.rate : trickle_per_second;
  Measurement result =
      finish(begin(quiet_, Verb::play, options_.paced_events(per_second), per_second), doing);
  // The two loops share their processes.
  result.cpu_us_per_operation.reset();
  result.server_cpu_us_per_operation.reset();
  return result;
}

Measurement Trial::quiet_alone() { return trickle("timing the quiet loop alone"); }

Measurement Trial::quiet_in_flood(double top_rate) {
  // A flood that ends first was too small to tell anything, and the next is larger.
  for (auto events = 1 + static_cast<std::uint64_t>(1.3 * top_rate * (options_.seconds + 0.1));;
       events *= 2) {
    const Underway flood = begin(busy_, Verb::play, events, 0);
    const Measurement quiet = trickle("timing it with the other flooded");
    const double needed = seconds_in(now() - flood.schedule.start());
    if (finish(flood, "draining the flood").seconds >= needed) return quiet;
  }
}

void Trial::check_cache() const {
  PodMaker maker{options_.population()};
  const std::size_t step = std::max<std::size_t>(1, options_.count / 997);
  for (std::size_t index = 0; index < options_.count; index += step) {
    const Object served{maker.json(index)};
    const Ref<Object> cached = or_throw(pods_.find(served.key()));
    for (const char* part : {"/spec", "/status", "/metadata/annotations"}) {
      const Json* held = cached ? find_at(cached->json, part) : nullptr;
      if (without_zeros(held) == without_zeros(find_at(served.json, part))) continue;
      throw Failure{fmt::format("the cache lost {} of {}", part, served.key().text())};
    }
  }
}

}  // namespace keelson::bench
