#include <keelson/testkit/port.hpp>
#include <keelson/testkit/process.hpp>
#include <keelson/testkit/runner.hpp>

#include "actors/admin/operations.hpp"
#include "app/view/top_view.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::top {

ManagerStatus troubled_manager() {
  return {
      .name = "keelson",
      .identity = "host_1",
      .leadership = Leadership::leading,
      .controllers = {{.name = "signer",
                       .started = true,
                       .mailbox = 2,
                       .backlog = 40,
                       .delayed = 1,
                       .running = 3,
                       .concurrency = 20,
                       .reconciles = 900,
                       .errors = 5,
                       .per_second = 12.34,
                       .cached_objects = 1000,
                       .cached_bytes = std::size_t{1536} * 1024,
                       .failing = 1,
                       .keys = {{.key = "a/bad",
                                 .woken_by = "a change",
                                 .last_error = "denied\x1b[2J\nagain",
                                 .failures = 5,
                                 .retry_in_seconds = 600},
                                {.key = "a/slow", .woken_by = "a timer", .running_seconds = 42}}}},
      .watches = {{.name = "Widget", .phase = WatchPhase::absent, .failure_text = "not served"}},
      .readiness = {{"caches", "waiting for Widget"}, {"webhook", ""}}};
}

constexpr std::string_view troubled_view = R"(keelson (host_1): not ready, leading
  caches: waiting for Widget

CONTROLLER  STATE   BACKLOG  DELAYED  RUNNING  RATE    RUNS  ERRORS  FAILING  OBJECTS  CACHE
signer      active  42       1        3/20     12.3/s  900   5       1        1000     1.5MiB

WATCH   STATE   OBJECTS  CACHE  EVENTS  RELISTS  ERRORS  QUIET  LAST ERROR
Widget  absent  0        0B     0       0        0       0.0s   not served

FAILING OR SLOW  CONTROLLER  FAILURES  RUNNING  RETRY IN  WOKEN BY  LAST ERROR
a/bad            signer      5         -        10m       a change  denied\x1b[2J\nagain
a/slow           signer      0         42.0s    -         a timer   -
)";

testkit::Command top_at(const testkit::ReservedPort& port) {
  return {.args = {keelson_program(), "top", "--address", port.address()}};
}

TEST_CASE("top shows actors, watches and troubled keys", "[top]") {
  CHECK(app::top_view(detail::report_of(troubled_manager())) == troubled_view);
}

TEST_CASE("top shows the shards that are held, or why there are none", "[top]") {
  ManagerStatus status{
      .name = "keelson",
      .leadership = Leadership::standby,
      .shards = {.count = 6, .held = {1, 4}, .replicas = 3},
      .controllers = {{.name = "signer", .started = true, .sharded = true, .shards = {1}}}};
  const auto view = [&] { return app::top_view(detail::report_of(status)); };
  CHECK(
      view().starts_with("keelson: ready\n  holds 2 of 6 shards: 1,4; replicas sharing them: 3\n"));
  CHECK(contains(view(), "signer      sharded"));
  status.shards = {.count = 6, .problem = "the number of shards is changing"};
  CHECK(view().starts_with(
      "keelson: ready, on standby\n  waiting: the number of shards is changing\n"));
}

TEST_CASE("top prints one plain table when piped", "[top]") {
  const testkit::Runner runner;
  const testkit::ReservedPort port;
  const auto refused = testkit::run_command(top_at(port));
  CHECK(refused.code == 4);
  CHECK(contains(refused.err, "asking the manager at " + port.address()));

  const auto serving =
      runner.start(detail::serve_operations(port.address(), {}, troubled_manager, {}));
  testkit::Exit shown;
  REQUIRE(
      testkit::eventually([&] { return (shown = testkit::run_command(top_at(port))).code == 0; }));
  CHECK(shown.out == troubled_view);
}

TEST_CASE("top redraws a terminal, and rides out a restart", "[top]") {
  const testkit::Runner runner;
  const testkit::ReservedPort port;
  const auto serve = [&](std::string name) {
    return runner.start(detail::serve_operations(
        port.address(), {}, [name] { return ManagerStatus{.name = name}; }, {}));
  };
  auto serving = serve("first");
  REQUIRE(testkit::eventually([&] { return testkit::run_command(top_at(port)).code == 0; }));

  // script(1) gives it a terminal.
  const testkit::Process terminal{
      {.args = {"script", "-qefc", R"(exec "$KEELSON" top --interval 20ms --address "$ADDRESS")",
                "/dev/null"},
       .env = {{"KEELSON", keelson_program()},
               {"ADDRESS", port.address()},
               {"SHELL", "/bin/sh"},
               {"TERM", "xterm"}}}};
  const auto shows = [&](const std::string& line) {
    return testkit::eventually([&] { return contains(terminal.out(), "\x1b[H\x1b[K" + line); });
  };
  REQUIRE(shows("first: ready"));
  must(serving.stop());
  REQUIRE(shows("no answer"));
  serving = serve("second");
  CHECK(shows("second: ready"));
}

TEST_CASE("top says when something else answers", "[top]") {
  const testkit::Runner runner;
  const testkit::ReservedPort port;
  const auto other = must(HttpServer::listen(runner.executor(), {.listen = port.address()}));
  const auto serving = runner.start(other.run([](ServerRequest) -> Task<Result<ServerResponse>> {
    co_return ServerResponse::json(200, "{}");
  }));
  const auto exit = testkit::run_command(top_at(port));
  CHECK(exit.code == 2);
  CHECK(contains(exit.err, "is not keelson's"));
}

}  // namespace keelson::test::top
