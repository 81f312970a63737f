#include "actors/events/event_correlator.hpp"
#include "support/check.hpp"

namespace keelson::test::event_ledger {
using namespace std::chrono_literals;
using detail::EventCorrelator;
using detail::EventDelivery;

EventReport about(std::string name, std::string reason = "Failed") {
  return {.regarding = {Kind{"v1", "Pod"}, {"web", std::move(name)}, "uid-1"},
          .reason = std::move(reason),
          .note = "it broke"};
}

struct Books {
  EventCorrelator correlator{"host_1"};
  TimePoint now = TimePoint{} + 1h;

  bool record(const EventReport& report) {
    return correlator.record("signer", report, now,
                             WallTime{std::chrono::floor<std::chrono::seconds>(now - TimePoint{})});
  }
  std::vector<EventDelivery> deliver_all() {
    std::vector<EventDelivery> written;
    while (const auto delivery = correlator.due(now)) {
      correlator.delivered(written.emplace_back(*delivery), now);
    }
    return written;
  }
};

TEST_CASE_METHOD(Books, "repeats become a series that is written now and then", "[events]") {
  record(about("a"));
  const auto first = deliver_all().at(0);
  CHECK_FALSE(first.exists);
  CHECK(find_at(first.event.json, "/series") == nullptr);
  CHECK(string_at(first.event.json, "/eventTime") == "1970-01-01T01:00:00.000000Z");

  now += 1s;
  record(about("a"));
  const auto second = deliver_all().at(0);
  CHECK(second.exists);
  CHECK(second.event.key() == first.event.key());
  CHECK(second.event.json.at("series") ==
        json(R"({"count":2,"lastObservedTime":"1970-01-01T01:00:01.000000Z"})"));

  SECTION("once it goes quiet, after which a repeat starts a new Event") {
    record(about("a"));
    CHECK(correlator.next_due() == now + 6min);
    now += 6min;
    CHECK(deliver_all().at(0).count == 3);
    CHECK_FALSE(correlator.next_due());
    record(about("a"));
    CHECK(deliver_all().at(0).event.key() != first.event.key());
  }
  SECTION("every half hour while it goes on") {
    std::vector<int> counts;
    for (int minute = 0; minute < 60; ++minute) {
      now += 1min;
      record(about("a"));
      for (const auto& written : deliver_all()) counts.push_back(written.count);
    }
    CHECK(counts == std::vector{32, 62});
  }
}

TEST_CASE_METHOD(Books, "only the note may differ within a series", "[events]") {
  std::vector<EventReport> reports(6, about("a"));
  reports[1].note = "other";
  reports[2].reason = "Other";
  reports[3].action = "Other";
  reports[4].type = EventType::warning;
  reports[5].regarding.uid = "uid-2";
  for (const auto& report : reports) record(report);
  std::set<Key> names;
  for (const auto& written : deliver_all()) names.insert(written.event.key());
  CHECK(names.size() == 5);
}

TEST_CASE_METHOD(Books, "a repeat during a write is not lost", "[events]") {
  record(about("a"));
  const auto writing = correlator.due(now).value();
  record(about("a"));
  correlator.delivered(writing, now);
  CHECK(deliver_all().at(0).count == 2);
}

TEST_CASE_METHOD(Books, "a flood about one object is thinned, and others go on", "[events]") {
  for (int i = 0; i < 100; ++i) record(about("a", "R" + std::to_string(i)));
  CHECK(deliver_all().size() == 25);
  CHECK(record(about("b")));
  now += 5min;
  CHECK(record(about("a", "Later")));
  CHECK_FALSE(record(about("a", "Again")));
}

TEST_CASE_METHOD(Books, "a full queue drops, and the stalest series is forgotten", "[events]") {
  for (int i = 0; i < 1500; ++i) record(about("q" + std::to_string(i)));
  CHECK(deliver_all().size() == 1000);
  for (int i = 0; i < 4096; ++i) {
    now += 1ms;
    REQUIRE(record(about("n" + std::to_string(i))));
    deliver_all();
  }
  record(about("n4000"));
  CHECK(deliver_all().at(0).exists);
  record(about("q0"));
  CHECK_FALSE(deliver_all().at(0).exists);
}

TEST_CASE_METHOD(Books, "a write is tried twelve times, and repeats do not hurry it", "[events]") {
  record(about("a"));
  int attempts = 1;
  for (; correlator.retry_later(correlator.due(now).value(), now); ++attempts) {
    record(about("a"));
    CHECK(correlator.next_due() == now + 10s);
    now += 10s;
  }
  CHECK(attempts == 12);
  CHECK_FALSE(correlator.next_due());
}

}  // namespace keelson::test::event_ledger
