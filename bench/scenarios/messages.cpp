#include "bench/scenarios/messages.hpp"

#include <fmt/format.h>
#include <keelson/actor.hpp>
#include <keelson/testkit/runner.hpp>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

using Counter = Actor<std::uint64_t>;

Task<Result<void>> send_numbers(Counter counter, std::uint64_t count) {
  for (std::uint64_t number = 1; number <= count; ++number) {
    if (auto sent = co_await counter.mailbox().send(number); !sent) co_return sent;
  }
  co_return Result<void>{};
}

Task<Result<void>> receive_numbers(Counter counter, std::uint64_t count) {
  std::uint64_t last = 0;
  co_return co_await counter.run([&](std::uint64_t number) {
    if (number != ++last) throw Failure{"a message arrived out of turn"};
    if (last == count) counter.stop();
  });
}

}  // namespace

Measurement pass_messages(std::uint64_t messages, std::size_t actors, std::size_t threads) {
  const std::uint64_t each = std::max<std::uint64_t>(1, messages / actors);
  const std::uint64_t total = each * actors;
  Progress progress{fmt::format("passing {} messages to {} actors", total, actors), total};
  const testkit::Runner runner{threads};
  const TimePoint start = now();
  const Duration cpu = cpu_time();

  Measurement result;
  const testkit::Background running = runner.start([&]() -> Task<Result<void>> {
    const TaskGroup group;
    for (std::size_t made = 0; made < actors; ++made) {
      const Counter counter;
      group.spawn(new_strand(runner.executor()), receive_numbers(counter, each));
      group.spawn(new_strand(runner.executor()), send_numbers(counter, each));
    }
    auto joined = co_await group.join();
    result = Measurement::of(total, now() - start);
    result.cpu_us_per_operation = microseconds_each(cpu_time() - cpu, total);
    co_return joined;
  });
  while (!testkit::eventually([&] { return running.done(); }, Progress::interval)) {
    progress.reached(0);
  }
  or_throw(running.join());
  return result;
}

}  // namespace keelson::bench
