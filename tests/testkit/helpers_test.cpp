#include <keelson/testkit/manual_clock.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/process.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>

#include <csignal>
#include <thread>

#include "support/check.hpp"
#include "support/thrown.hpp"

namespace keelson::test {
using namespace std::chrono_literals;
using namespace testkit;

TEST_CASE("a sleeper wakes when the manual clock reaches its time", "[clock]") {
  const Runner runner;
  const auto clock = std::make_shared<ManualClock>();
  const WallTime start = clock->wall_time();
  const Background sleeper = runner.start(sleep_for(1h, clock));
  REQUIRE(eventually([&] { return clock->next_alarm() == 1h; }));

  clock->advance(59min);
  CHECK(clock->next_alarm() == 1min);
  CHECK_FALSE(sleeper.done());
  clock->advance(1min);
  CHECK(sleeper.join().has_value());
  CHECK(clock->wall_time() - start == 1h);
}

TEST_CASE("an alarm cancelled after it came due does not ring", "[clock]") {
  const Runner runner;
  ManualClock clock;
  std::string rung;
  runner.run([&]() -> Task<void> {
    const Executor strand = co_await boost::asio::this_coro::executor;
    const auto cancelled = clock.make_alarm(strand);
    const auto kept = clock.make_alarm(strand);
    cancelled->set(clock.now() + 1s, [&] { rung += "cancelled "; });
    kept->set(clock.now() + 1s, [&] { rung += "replaced "; });
    kept->set(clock.now() + 2s, [&] { rung += "kept"; });
    clock.advance(2s);
    cancelled->cancel();
    must(co_await yield());
  });
  CHECK(rung == "kept");
  CHECK(clock.pending_alarms() == 0);
}

TEST_CASE("the runner hands back values, exceptions and cancellation", "[runner]") {
  const Runner runner{2};
  CHECK(*runner.run([]() -> Task<std::unique_ptr<int>> { co_return std::make_unique<int>(7); }) ==
        7);
  CHECK_THROWS_AS(runner.run([]() -> Task<int> { co_return std::stoi("x"); }),
                  std::invalid_argument);
  CHECK(thrown_by([&] { (void)runner.run(sleep_for(1h), 1ms); }) ==
        "the task did not end within 1ms");

  const Background endless = runner.start(sleep_for(1h));
  CHECK(endless.stop().has_value());
  CHECK(endless.join().is(Errc::cancelled));
}

TEST_CASE("eventually and consistently report a condition that fails", "[eventually]") {
  int asked = 0;
  CHECK(eventually([&] { return ++asked == 3; }));
  CHECK_FALSE(eventually([] { return false; }, 1ms));
  CHECK_FALSE(consistently([&] { return ++asked < 6; }, patience));
}

TEST_CASE("a temporary directory goes with its owner", "[temp-dir]") {
  std::filesystem::path file;
  {
    const TempDir dir;
    file = dir.write("a/b.txt", "text");
    CHECK(must(read_text_file(file)) == "text");
  }
  CHECK_FALSE(std::filesystem::exists(file.parent_path().parent_path()));
}

TEST_CASE("a command gets its input, environment and directory", "[process]") {
  const Exit exit = run_command({.args = {"sh", "-c", "cat; echo $A${HOME-none} $PWD >&2; exit 3"},
                                 .input = "in",
                                 .env = {{"A", "a"}, {"HOME", std::nullopt}},
                                 .directory = "/"});
  CHECK(exit.code == 3);
  CHECK(exit.out == "in");
  CHECK(exit.err == "anone /\n");
  CHECK(thrown_by([] { run_command({.args = {"no-such"}}); }) ==
        "cannot run no-such: no such program");
}

TEST_CASE("a process outlives the thread that started it, but not its owner", "[process]") {
  const Command command{.args = {"sh", "-c", "echo up; exec sleep 600"}};
  std::optional<Process> process;
  std::thread{[&] { process.emplace(command); }}.join();
  REQUIRE(eventually([&] { return process->out() == "up\n"; }));
  CHECK(process->terminate().code == 128 + SIGTERM);

  const int pid = process.emplace(command).pid();
  process.reset();
  CHECK(::kill(pid, 0) != 0);
}

TEST_CASE("reserved ports differ", "[port]") {
  const std::vector<ReservedPort> ports(400);
  std::set<int> numbers;
  for (const auto& port : ports) numbers.insert(port.number());
  CHECK(numbers.size() == ports.size());
}

}  // namespace keelson::test
