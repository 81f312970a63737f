#include "actors/controller/routing.hpp"
#include "support/entries.hpp"
#include "support/rig.hpp"

namespace keelson::test {
namespace {

using detail::Priority;
using detail::WorkQueue;

constexpr TimePoint epoch{1h};

void enqueue(WorkQueue& queue, Key key, Priority priority = Priority::fresh) {
  queue.add(std::move(key), priority, nullptr, epoch);
}

Key run_next(WorkQueue& queue) {
  WorkQueue::Item& item = *queue.take(epoch).item;
  Key key = *item.key;
  queue.finish(item, Next::idle(), epoch);
  return key;
}

TEST_CASE("a key is held once, and runs once more if added while it runs", "[queue]") {
  WorkQueue queue{{}, true};
  enqueue(queue, {"", "a"});
  enqueue(queue, {"", "a"});
  WorkQueue::Item& item = *queue.take(epoch).item;
  enqueue(queue, {"", "a"});
  enqueue(queue, {"", "a"});
  CHECK(queue.take(epoch).item == nullptr);
  queue.finish(item, Next::after(1h), epoch);
  CHECK(run_next(queue).name == "a");
  CHECK((queue.ready() == 0 && queue.delayed() == 0));
}

TEST_CASE("failures back off until a success or a new object", "[queue]") {
  WorkQueue queue{{5ms, 15ms}, true};
  const auto delay_after = [&](const Result<Next>& outcome) {
    enqueue(queue, {"", "a"});
    return queue.finish(*queue.take(epoch).item, outcome, epoch).value_or(epoch - 1s) - epoch;
  };
  const Error failure{Errc::failed, "no"};
  CHECK(delay_after(failure) == 5ms);
  CHECK(delay_after(Next::retry()) == 10ms);
  CHECK(delay_after(failure) == 15ms);
  CHECK(queue.release_due(epoch + 14ms) == 0);
  CHECK(queue.release_due(epoch + 15ms) == 1);
  CHECK(delay_after(Next::after(1min)) == 1min);
  CHECK(delay_after(failure) == 5ms);
  queue.forgive({"", "a"});
  CHECK(delay_after(failure) == 5ms);
  CHECK(delay_after(failure.permanent()) == -1s);
  CHECK((queue.delayed() == 0 && queue.failing().size() == 1));
  CHECK(delay_after(Next::after(Duration::max())) > 24h);
  CHECK(queue.failing().empty());
}

TEST_CASE("by default all keys together retry under 50 times a second, and a change does not wait",
          "[queue]") {
  const ControllerOptions options;
  WorkQueue queue{options.backoff, true, options.retry_rate};
  constexpr int keys = 1000;
  for (int index = 0; index < keys; ++index) enqueue(queue, {"", std::to_string(index)});
  int retries = -keys;
  TimePoint now = epoch;
  for (; now < epoch + 20s; now = queue.next_due().value()) {
    queue.release_due(now);
    for (; WorkQueue::Item* item = queue.take(now).item; ++retries)
      queue.finish(*item, Error{Errc::server_error, "no"}, now);
  }
  CHECK(retries <= 20 * 50);
  CHECK(retries >= 20 * 30);
  for (const char* name : {"new", "999"}) {
    queue.add({"", name}, Priority::fresh, nullptr, now);
    CHECK(run_next(queue).name == name);
  }
}

TEST_CASE("fresh changes overtake a backlog of 100,000 keys, and it still drains", "[queue]") {
  const bool fair = GENERATE(true, false);
  WorkQueue queue{{}, fair};
  for (int index = 0; index < 100'000; ++index)
    enqueue(queue, {"n", std::to_string(index)}, Priority::backlog);
  enqueue(queue, {"n", "99999"});
  enqueue(queue, {"n", "new"});
  CHECK((run_next(queue).name == "99999") == fair);
  CHECK((run_next(queue).name == "new") == fair);
  if (!fair) return;

  // There is always a fresh key waiting, yet one turn in eight is the backlog's.
  const std::size_t before = queue.ready(Priority::backlog);
  for (int turn = 0; turn < 8000; ++turn) {
    enqueue(queue, {"n", "busy"});
    run_next(queue);
  }
  CHECK(before - queue.ready(Priority::backlog) == 1000);
}

TEST_CASE("a flooded namespace does not starve another", "[queue]") {
  const bool fair = GENERATE(true, false);
  WorkQueue queue{{}, fair};
  for (int index = 0; index < 1000; ++index) enqueue(queue, {"flooded", std::to_string(index)});
  enqueue(queue, {"quiet", "a"});
  int turns = 1;
  while (run_next(queue).ns != "quiet") ++turns;
  CHECK(turns == (fair ? 2 : 1001));
}

TEST_CASE("changes to one object merge, unless a reconcile saw the version in between",
          "[routing]") {
  const auto first = entry_with(R"("name":"a")");
  const auto second = entry_with(R"("name":"a")");
  const auto third = entry_with(R"("name":"a")");
  const auto merges = [&](detail::Routed later) {
    detail::LoopMessage earlier = detail::Routed{0, {first, second}};
    detail::LoopMessage message = std::move(later);
    const bool merged = detail::absorb(earlier, message);
    CHECK(std::get<detail::Routed>(earlier).change.before == first);
    CHECK(std::get<detail::Routed>(earlier).change.after == (merged ? third : second));
    return merged;
  };
  CHECK(merges({0, {second, third}}));
  CHECK_FALSE(merges({0, {second, third}, true}));
  CHECK_FALSE(merges({1, {second, third}}));
  CHECK_FALSE(merges({0, {second, nullptr}}));
  CHECK_FALSE(merges({0, {nullptr, third}}));
}

TEST_CASE("predicates pass only the changes they name", "[routing]") {
  const auto version = [](const std::string& metadata, const std::string& node = "n1") {
    return entry_with(R"("name":"a",)" + metadata, R"("node":")" + node + '"', {"/node"});
  };
  const auto base = version(R"("generation":1)");
  const Change edited{base, version(R"("generation":2)")};
  const Change labelled{base, version(R"("generation":1,"labels":{"a":"b"})")};
  const Change moved{base, version(R"("generation":1)", "n2")};
  const Change doomed{base, version(R"("generation":1,"deletionTimestamp":"x")")};
  const auto verdicts = [&](const Predicate& predicate) {
    std::string passed;
    for (const Change& change : {edited, labelled, moved, doomed, Change{nullptr, base}})
      passed += predicate.test(change) ? 'y' : '-';
    return passed;
  };
  CHECK(verdicts(generation_changed()) == "y--yy");
  CHECK(verdicts(labels_changed()) == "-y-yy");
  CHECK(verdicts(field_changed("/node")) == "--yyy");
  CHECK(verdicts(field_is("/node", "n2")) == "--y--");
  CHECK(verdicts(generation_changed() || labels_changed()) == "yy-yy");
  CHECK(verdicts(field_changed("/node") && field_is("/node", "n2")) == "--y--");
}

}  // namespace
}  // namespace keelson::test
