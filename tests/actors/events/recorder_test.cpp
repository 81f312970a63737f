#include <keelson/events.hpp>
#include <keelson/http_server.hpp>
#include <keelson/testkit/manual_clock.hpp>
#include <keelson/testkit/runner.hpp>

#include "support/check.hpp"

namespace keelson::test::event_recorder {
using namespace std::chrono_literals;
using testkit::eventually;
using Methods = std::vector<std::string>;

constexpr std::string_view discovery = R"({"kind":"APIResourceList",
  "groupVersion":"events.k8s.io/v1","resources":[{"name":"events","kind":"Event",
  "namespaced":true,"verbs":["create","patch"]}]})";

/// A recorder whose server answers each write with the next of `statuses`, and then with 200.
struct Scripted {
  testkit::Runner runner;
  std::mutex mutex;
  std::deque<int> statuses;
  Methods heard;
  std::atomic<int> warnings = 0;
  std::shared_ptr<testkit::ManualClock> clock = std::make_shared<testkit::ManualClock>();
  EventRecorder recorder{"host_1", Logger{[this](const LogRecord&) { ++warnings; }}, clock};
  HttpServer server = must(HttpServer::listen(runner.executor()));
  testkit::Background serving = runner.start(
      server.run([this](ServerRequest request) { return answer(std::move(request)); }));
  Client client = must(Client::create(runner.executor(), {.server = server.url()}));

  Task<Result<ServerResponse>> answer(ServerRequest request) {
    if (request.method == Method::get) co_return ServerResponse::json(200, std::string{discovery});
    const std::scoped_lock lock{mutex};
    heard.emplace_back(to_string(request.method));
    if (statuses.empty()) co_return ServerResponse::json(200, "{}");
    const int status = statuses.front();
    statuses.pop_front();
    co_return ServerResponse::json(
        status, to_text(JsonObject{{"kind", "Status"},
                                   {"code", status},
                                   {"reason", status == 409 ? "AlreadyExists" : "Scripted"}}));
  }
  void record(std::string name) const {
    recorder.record("signer", {.regarding = {Kind{"v1", "Pod"}, {"web", std::move(name)}}});
  }
  bool hears(const Methods& expected) {
    return eventually([&] {
      const std::scoped_lock lock{mutex};
      return heard == expected;
    });
  }
};

TEST_CASE_METHOD(Scripted, "a write that seemed to fail is retried, and not doubled", "[events]") {
  statuses = {500, 409};
  const auto running = runner.start(recorder.run(client));
  record("a");
  REQUIRE(eventually([&] { return clock->next_alarm() == 10s; }));
  record("a");
  CHECK(eventually([&] {
    clock->advance(1s);
    const std::scoped_lock lock{mutex};
    return heard == Methods{"POST", "POST", "PATCH"};
  }));
  CHECK(warnings == 0);
}

TEST_CASE_METHOD(Scripted, "a series whose Event has expired is created again", "[events]") {
  statuses = {201, 404};
  const auto running = runner.start(recorder.run(client));
  record("a");
  REQUIRE(hears({"POST"}));
  record("a");
  CHECK(hears({"POST", "PATCH", "POST"}));
}

TEST_CASE_METHOD(Scripted, "refused Events are dropped with one warning", "[events]") {
  statuses = {403, 403, 403};
  for (const char* name : {"a", "b", "c"}) record(name);
  recorder.stop();
  must(runner.run(recorder.run(client)));
  CHECK(hears({"POST", "POST", "POST"}));
  CHECK(warnings == 1);
}

TEST_CASE_METHOD(Scripted, "stopping does not wait for a server that is down", "[events]") {
  statuses = {503};
  for (const char* name : {"a", "b"}) record(name);
  recorder.stop();
  must(runner.run(recorder.run(client)));
  CHECK(hears({"POST"}));
}

TEST_CASE_METHOD(Scripted, "an idle recorder can be cancelled", "[events]") {
  const auto running = runner.start(recorder.run(client));
  record("a");
  REQUIRE(hears({"POST"}));
  running.cancel();
  CHECK(running.join().is(Errc::cancelled));
}

}  // namespace keelson::test::event_recorder
