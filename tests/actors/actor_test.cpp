#include <keelson/actor.hpp>
#include "support/rig.hpp"

#include <atomic>

namespace keelson::test {
namespace {

TEST_CASE("an actor gets every sender's messages in order, through a small mailbox", "[actor]") {
  const testkit::Runner runner{3};
  const Actor<std::pair<int, int>> actor{4};
  std::map<int, int> last;  // No lock: only the actor touches it.
  int received = 0;
  bool ordered = true;
  const auto running = runner.start(actor.run([&](std::pair<int, int> message) {
    ordered = ordered && ++last[message.first] == message.second;
    if (++received == 4 * 500) actor.stop();
  }));
  std::vector<testkit::Background> senders;
  senders.reserve(4);
  for (int sender = 0; sender < 4; ++sender) {
    senders.push_back(runner.start([&, sender]() -> Task<Result<void>> {
      for (int count = 1; count <= 500; ++count) {
        if (auto sent = co_await actor.mailbox().send({sender, count}); !sent) co_return sent;
      }
      co_return Result<void>{};
    }));
  }
  CHECK(running.join().has_value());
  CHECK(received == 2000);
  CHECK(ordered);
}

TEST_CASE("a full mailbox refuses or holds a sender, and a closed one says so", "[actor]") {
  const testkit::Runner runner;
  const Mailbox<int> mailbox{1};
  CHECK(mailbox.try_send(1).has_value());
  CHECK(mailbox.try_send(2).is(Errc::throttled));
  const auto blocked = runner.start(mailbox.send(2));
  CHECK(consistently([&] { return !blocked.done(); }, 20ms));
  mailbox.close();
  CHECK(blocked.join().is(Errc::cancelled));
  CHECK(mailbox.try_send(3).is(Errc::cancelled));
}

TEST_CASE("merged messages are bounded by their keys", "[actor]") {
  const testkit::Runner runner;
  const Mailbox<int> mailbox{1};
  const auto sum = [](int& earlier, int later) { return earlier += later, true; };
  for (int round = 0; round < 1000; ++round)
    mailbox.merge(static_cast<std::uint64_t>(round % 2), 1, sum);
  std::vector<int> batch;
  must(runner.run(mailbox.receive(&batch)));
  CHECK(batch == std::vector{500, 500});
}

TEST_CASE("a stop does not queue behind a backlog", "[actor]") {
  const testkit::Runner runner;
  const Actor<int> actor;
  for (int message = 0; message < 1000; ++message) must(actor.mailbox().try_send(message));
  int handled = 0;
  must(runner.run(actor.run([&](int) -> Task<void> {
    std::ignore = co_await yield();
    if (++handled == 3) actor.stop();
  })));
  CHECK(handled == 3);
}

TEST_CASE("an actor whose handler throws ends with the error and closes its mailbox", "[actor]") {
  const testkit::Runner runner;
  const Actor<int> actor;
  must(actor.mailbox().try_send(1));
  CHECK(error_of(runner.run(actor.run([](int) { throw std::runtime_error{"boom"}; }))).text() ==
        "exception: boom");
  CHECK(actor.mailbox().closed());
}

}  // namespace
}  // namespace keelson::test
