#include "bench/ledger.hpp"

#include "bench/pod_loop.hpp"
#include "support/check.hpp"

namespace keelson::test {
using namespace std::chrono_literals;

namespace {

bench::Ledger synced_ledger(std::size_t pods) {
  bench::Ledger ledger{pods, 0};
  ledger.expect_list({});
  for (std::size_t pod = 0; pod < pods; ++pod) {
    ledger.handled(pod, 0, {});
    ledger.settled(pod, 0);
  }
  return ledger;
}

}  // namespace

TEST_CASE("events reach every Pod once before any twice", "[ledger]") {
  const std::size_t pods = GENERATE(1U, 7U, 200U, 1024U);
  std::set<std::size_t> changed;
  for (std::uint64_t event = 5; event < 5 + pods; ++event) {
    changed.insert(bench::pod_changed_by(event, pods));
  }
  CHECK(changed.size() == pods);
}

TEST_CASE("a Pod settles only at its last revision", "[ledger]") {
  bench::Ledger ledger = synced_ledger(2);
  ledger.expect({.first = 1, .events = 3});
  CHECK(ledger.unsettled() == 2);
  ledger.settled(bench::pod_changed_by(1, 2), 1);
  ledger.settled(bench::pod_changed_by(2, 2), 2);
  ledger.settled(bench::pod_changed_by(2, 2), 2);
  CHECK(ledger.unsettled() == 1);
  ledger.settled(bench::pod_changed_by(3, 2), 3);
  CHECK(ledger.unsettled() == 0);
}

TEST_CASE("merged events are each late from their own due time", "[ledger]") {
  bench::Ledger ledger = synced_ledger(1);
  ledger.expect({.first = 1, .events = 3, .per_second = 1});
  ledger.handled(0, 3, TimePoint{2500ms});
  ledger.handled(0, 3, TimePoint{9s});
  CHECK(ledger.events_handled() == 3);
  CHECK(ledger.latency().p50_ms == 1500);
  CHECK(ledger.latency().p99_ms == 2500);
}

TEST_CASE("a run that misses final states fails", "[ledger]") {
  bench::PodLoop loop{{.count = 3}};
  CHECK(error_of(loop.finish(1ms)).message == "the final state of 3 Pods was missed");
}

}  // namespace keelson::test
