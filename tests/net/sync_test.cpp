#include "support/rig.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/this_coro.hpp>

#include <atomic>

namespace keelson::test {
namespace {

TEST_CASE("a gate wakes its waiters, or they time out", "[sync]") {
  const testkit::Runner runner{2};
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Gate gate;
  const auto patient = runner.start(gate.wait());
  const auto hasty = runner.start(gate.wait_for(5s, clock));
  REQUIRE(eventually([&] { return clock->next_alarm() == 5s; }));
  clock->advance(5s);
  CHECK(hasty.join().is(Errc::timed_out));
  CHECK_FALSE(patient.done());
  gate.open();
  CHECK(patient.join().has_value());
}

TEST_CASE("a group's first failure cancels the rest, and join waits for them all", "[sync]") {
  const testkit::Runner runner{2};
  const TaskGroup group;
  std::atomic<int> cancelled = 0;
  for (int index = 0; index < 20; ++index) {
    group.spawn(new_strand(runner.executor()), [&]() -> Task<Result<void>> {
      const auto first = co_await sleep_for(1h);
      const auto second = co_await sleep_for(1h);
      if (first.is(Errc::cancelled) && second.is(Errc::cancelled)) ++cancelled;
      co_return first;
    });
  }
  group.spawn(new_strand(runner.executor()), []() -> Task<Result<void>> {
    throw std::runtime_error{"boom"};
    co_return Result<void>{};
  });
  CHECK(error_of(runner.run(group.join())).text() == "exception: boom");
  CHECK(cancelled == 20);
}

TEST_CASE("tasks do not outlast a caller that was cancelled before it joined them", "[sync]") {
  namespace asio = boost::asio;
  const bool scoped = GENERATE(true, false);
  asio::io_context io;
  asio::cancellation_signal signal;
  const Gate never;
  std::vector<std::string> order;
  const auto child = [&]() -> Task<Result<void>> {
    auto waited = co_await never.wait();
    order.emplace_back("child");
    co_return waited;
  };
  const auto body = [&](TaskGroup group) -> Task<Result<void>> {
    group.spawn(io.get_executor(), child);
    std::ignore = co_await never.wait();
    co_return co_await group.join();
  };
  asio::co_spawn(io, scoped ? with_tasks(body) : body(TaskGroup{}),
                 asio::bind_cancellation_slot(signal.slot(), [&](std::exception_ptr, Result<void>) {
                   order.emplace_back("caller");
                 }));
  io.poll();
  signal.emit(asio::cancellation_type::terminal);
  io.poll();
  const std::size_t ended = order.size();
  never.open();
  io.poll();
  REQUIRE(ended == 2);
  if (scoped) CHECK(order.front() == "child");
}

TEST_CASE("a scope waits for its tasks, and ends them if its body throws", "[sync]") {
  const testkit::Runner runner;
  const bool throws = GENERATE(true, false);
  std::optional<Result<void>> slept;
  const auto outcome = runner.run(with_tasks([&](TaskGroup group) -> Task<Result<void>> {
    group.spawn(new_strand(runner.executor()), [&]() -> Task<Result<void>> {
      slept = co_await sleep_for(throws ? 1h : 5ms);
      co_return *slept;
    });
    if (throws) throw std::runtime_error{"boom"};
    co_return Result<void>{};
  }));
  CHECK(outcome.is(Errc::failed) == throws);
  REQUIRE(slept);
  CHECK(slept->is(Errc::cancelled) == throws);
}

TEST_CASE("a scope's body may join its tasks, and is cancelled if one fails", "[sync]") {
  const testkit::Runner runner;
  const auto outcome = runner.run(with_tasks([&](TaskGroup group) -> Task<Result<void>> {
    group.spawn(runner.executor(), sleep_for(1ms));
    if (auto joined = co_await group.join(); !joined) co_return joined;
    group.spawn(runner.executor(),
                []() -> Task<Result<void>> { co_return Error{Errc::invalid, "the second"}; });
    co_return co_await sleep_for(1h);
  }));
  CHECK(outcome.is(Errc::invalid));
}

TEST_CASE("with_timeout cancels a slow task and passes a quick one's outcome on", "[sync]") {
  const testkit::Runner runner;
  CHECK(runner.run(with_timeout(1ms, sleep_for(1h))).is(Errc::timed_out));
  CHECK(runner.run(with_timeout(1h, sleep_for(1ms))).has_value());
}

TEST_CASE("an embedder's own coroutine gets cancellation as a value", "[sync]") {
  namespace asio = boost::asio;
  const Rig rig;
  const Gate never;
  const Manager manager = rig.manager();
  const int which = GENERATE(0, 1, 2);
  asio::io_context io;
  asio::cancellation_signal signal;
  std::optional<Result<void>> outcome;
  auto task = [&] {
    if (which == 0) return never.wait();
    return which == 1 ? with_timeout(1h, never.wait()) : manager.run();
  }();
  asio::co_spawn(io, std::move(task),
                 asio::bind_cancellation_slot(
                     signal.slot(), [&](const std::exception_ptr& thrown, Result<void> result) {
                       if (!thrown) outcome = std::move(result);
                     }));
  io.poll();
  signal.emit(asio::cancellation_type::terminal);
  io.run();
  REQUIRE(outcome.has_value());
  CHECK(outcome->is(Errc::cancelled));
}

TEST_CASE("a rate limiter lets a burst through and then spaces calls", "[sync]") {
  const testkit::Runner runner;
  const auto clock = std::make_shared<testkit::ManualClock>();
  const RateLimiter limiter{10, 3, clock};
  for (int call = 0; call < 3; ++call) CHECK(runner.run(limiter.acquire()).has_value());
  const auto fourth = runner.start(limiter.acquire());
  REQUIRE(eventually([&] { return clock->next_alarm() == 100ms; }));
  clock->advance(100ms);
  CHECK(fourth.join().has_value());
}

TEST_CASE("back-off doubles up to its limit, and jitter only stretches", "[sync]") {
  const Backoff backoff{5ms, 1000s};
  CHECK(backoff.delay(1) == 5ms);
  CHECK(backoff.delay(4) == 40ms);
  CHECK(backoff.delay(4'000'000'000) == 1000s);
  std::set<Duration> seen;
  for (int round = 0; round < 50; ++round) seen.insert(jittered(1s, 0.5));
  CHECK((seen.size() > 1 && *seen.begin() >= 1s && *seen.rbegin() <= 1500ms));
}

}  // namespace
}  // namespace keelson::test
