#include "bench/scenarios/latency_recorder.hpp"

#include <random>

#include "bench/scenarios/pod_loop.hpp"
#include "support/check.hpp"
#include "support/thrown.hpp"

namespace keelson::test {
using namespace std::chrono_literals;

namespace {

bench::LatencyRecorder synced_recorder(std::size_t pods) {
  bench::LatencyRecorder recorder{pods};
  recorder.expect_list({});
  for (std::size_t pod = 0; pod < pods; ++pod) {
    recorder.handled(pod, 0, {});
    recorder.settled(pod, 0);
  }
  return recorder;
}

}  // namespace

TEST_CASE("events reach every Pod once before any twice", "[latency]") {
  const std::size_t pods = GENERATE(1U, 7U, 200U, 1024U);
  std::set<std::size_t> changed;
  for (std::uint64_t event = 5; event < 5 + pods; ++event) {
    changed.insert(bench::pod_changed_by(event, pods));
  }
  CHECK(changed.size() == pods);
}

TEST_CASE("a Pod settles only at its last revision", "[latency]") {
  bench::LatencyRecorder recorder = synced_recorder(2);
  recorder.expect({.first = 1, .events = 3});
  CHECK(recorder.unsettled() == 2);
  recorder.settled(bench::pod_changed_by(1, 2), 1);
  recorder.settled(bench::pod_changed_by(2, 2), 2);
  recorder.settled(bench::pod_changed_by(2, 2), 2);
  CHECK(recorder.unsettled() == 1);
  recorder.settled(bench::pod_changed_by(3, 2), 3);
  CHECK(recorder.unsettled() == 0);
}

TEST_CASE("merged events are each late from their own due time", "[latency]") {
  bench::LatencyRecorder recorder = synced_recorder(1);
  recorder.expect({.first = 1, .events = 3, .per_second = 1});
  recorder.handled(0, 3, TimePoint{2500ms});
  recorder.handled(0, 3, TimePoint{9s});
  CHECK(recorder.delays().count() == 3);
  CHECK(recorder.delays().latency().p50_ms >= 1500);
  CHECK(recorder.delays().latency().p50_ms < 1515);
  CHECK(recorder.delays().latency().p99_ms == 2500);
}

TEST_CASE("a phase needs both a write's reply and its echo, in either order", "[latency]") {
  bench::LatencyRecorder recorder = synced_recorder(1);
  recorder.expect({.first = 1, .events = 1});
  recorder.settled(0, 1);
  CHECK_FALSE(recorder.complete());
  recorder.handled(0, 1, {});
  CHECK(recorder.complete());

  recorder.expect({.first = 2, .events = 1});
  recorder.handled(0, 2, {});
  CHECK_FALSE(recorder.complete());
  recorder.settled(0, 2);
  CHECK(recorder.complete());
}

TEST_CASE("a percentile is never under the true one, nor 1 % over", "[latency]") {
  std::mt19937_64 random{7};
  for (int round = 0; round < 200; ++round) {
    bench::Delays delays;
    std::vector<double> exact;
    for (int taken = 0; taken < 200; ++taken) {
      const std::chrono::nanoseconds delay{random() >> (24 + random() % 40)};
      delays.add(delay);
      exact.push_back(static_cast<double>(delay.count()) / 1e6);
    }
    std::ranges::sort(exact);
    const bench::Latency latency = delays.latency();
    REQUIRE((latency.p50_ms >= exact[99] && latency.p50_ms <= exact[99] * 1.01));
    REQUIRE((latency.p99_ms >= exact[197] && latency.p99_ms <= exact[197] * 1.01));
    REQUIRE(latency.max_ms == exact.back());
  }
}

TEST_CASE("a run that misses final states fails", "[latency]") {
  bench::PodLoop loop{3, bench::Work::read_metadata};
  CHECK(test::thrown_by([&] { std::ignore = loop.finish("waiting", 1ms); }) ==
        "the final state of 3 Pods was missed");
}

}  // namespace keelson::test
