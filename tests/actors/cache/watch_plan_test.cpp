#include "actors/cache/watch_plan.hpp"
#include "net/client/status.hpp"
#include "support/rig.hpp"

namespace keelson::test {
namespace {

using detail::WatchPlan;
using detail::WatchStep;

Error http_failure(int status) { return detail::error_from_status("", status); }

WatchPlan a_watching_plan() {
  WatchPlan plan{{.streaming_lists = false, .backoff = {1s, 30s}}};
  plan.listed("10");
  return plan;
}

TEST_CASE("no answer from the server ends a watch for good", "[watch-plan]") {
  struct Row {
    Error error;
    WatchStep next;
  };
  const std::vector<Row> rows{
      {http_failure(410), WatchStep::paged_list},
      {http_failure(403), WatchStep::paged_list},
      {http_failure(400), WatchStep::paged_list},
      {{Errc::malformed, "garbled"}, WatchStep::paged_list},
      {{Errc::server_error, "Timeout: Too large resource version: 9, current: 5"},
       WatchStep::paged_list},
      {http_failure(429), WatchStep::verify},
      {http_failure(401), WatchStep::verify},
      {http_failure(503), WatchStep::verify},
      {{Errc::disconnected, "cut"}, WatchStep::verify},
      {{Errc::timed_out, "silent"}, WatchStep::verify},
  };
  for (const Row& row : rows) {
    CAPTURE(row.error.message);
    WatchPlan plan = a_watching_plan();
    plan.stream_ended({row.error});
    CHECK(plan.step() == row.next);
    CHECK(plan.delay() == 1s);
  }
}

TEST_CASE("back-off grows through answers of 200, until a watch has lasted", "[watch-plan]") {
  WatchPlan plan = a_watching_plan();
  for (const Duration wanted : {1s, 2s, 4s, 8s, 16s, 30s, 30s}) {
    plan.stream_ended({.lasted = 10ms});
    CHECK(plan.delay() == wanted);
    plan.verified("10");
  }
  plan.stream_ended({.heard = true, .lasted = 5min, .on_time = true});
  CHECK((plan.step() == WatchStep::watch && plan.delay() == 0s));
  plan.stream_ended({http_failure(429)});
  CHECK(plan.delay() == 1s);
}

TEST_CASE("a watch resumes unless the server has gone back in time", "[watch-plan]") {
  WatchPlan plan = a_watching_plan();
  plan.advanced("100");
  plan.verified("100");
  CHECK((plan.step() == WatchStep::watch && plan.version() == "100"));
  plan.verified("99");
  CHECK(plan.step() == WatchStep::paged_list);
}

TEST_CASE("the cache is emptied only when its URL and discovery agree", "[watch-plan]") {
  Error url_gone = http_failure(404);
  url_gone.code = Errc::unknown_kind;
  WatchPlan plan = a_watching_plan();
  plan.kind_gone();
  CHECK(plan.step() == WatchStep::watch);
  plan.failed(url_gone);
  CHECK(plan.step() == WatchStep::paged_list);
  const bool back = GENERATE(false, true);
  if (back) plan.listed("11");
  plan.kind_gone();
  CHECK(plan.step() == (back ? WatchStep::watch : WatchStep::empty_cache));
}

TEST_CASE("a refusal counts once it has lasted, and an outage only before the first list",
          "[watch-plan]") {
  const auto refused_after = [](WatchPlan plan, int status, int times) {
    plan.start_over();
    for (; times > 0; --times) plan.failed(http_failure(status));
    return plan.refused();
  };
  CHECK_FALSE(refused_after(a_watching_plan(), 403, 2));
  CHECK(refused_after(a_watching_plan(), 403, 3));
  CHECK_FALSE(refused_after(a_watching_plan(), 503, 30));
  CHECK(refused_after(WatchPlan{{.streaming_lists = false}}, 503, 3));
}

TEST_CASE("a streaming list is retried when the trouble will pass, else given up", "[watch-plan]") {
  WatchPlan plan{{}};
  for (const int status : {429, 410}) {
    plan.stream_ended({http_failure(status)});
    CHECK(plan.step() == WatchStep::stream_list);
  }
  const auto after_pages = [&plan](const Error& error) {
    plan.stream_ended({error});
    CHECK((plan.step() == WatchStep::paged_list && plan.delay() == 0s));
    plan.listed("1");
    plan.stream_ended({http_failure(410)});
    return plan.step();
  };
  CHECK(after_pages(http_failure(403)) == WatchStep::stream_list);
  CHECK(after_pages(http_failure(422)) == WatchStep::paged_list);
}

}  // namespace
}  // namespace keelson::test
