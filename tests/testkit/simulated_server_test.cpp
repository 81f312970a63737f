#include <keelson/testkit/simulated_server.hpp>

#include "support/api_conformance.hpp"

namespace keelson::test {
namespace {

using namespace std::chrono_literals;
using testkit::eventually;
using testkit::StreamingLists;

/// Each test that uses it runs twice: in memory and over TLS.
struct Simulation {
  explicit Simulation(bool tls, const testkit::SimulatedServerOptions& options = {})
      : server(options),
        api{&runner, tls ? must(Transport::create(runner.executor(), server.config()))
                         : server.transport()} {}

  std::uint64_t put(const std::string& name) {
    return server.put(
        json(R"({"apiVersion":"v1","kind":"Pod","metadata":{"name":")" + name + "\"}}"));
  }
  [[nodiscard]] RawApi::Lines watch_from(std::uint64_t version,
                                         Duration timeout = testkit::patience) const {
    return api.watch(
        "/api/v1/pods?watch=1&allowWatchBookmarks=true&resourceVersion=" + std::to_string(version),
        timeout);
  }
  [[nodiscard]] Result<HttpResponse> delete_pod(Duration timeout = testkit::patience) const {
    return runner.run(api.transport->send({.method = Method::delete_,
                                           .target = "/api/v1/namespaces/default/pods/a",
                                           .timeout = timeout}));
  }

  Kind pod{"v1", "Pod"};
  testkit::Runner runner;
  testkit::SimulatedServer server;
  RawApi api;
};

}  // namespace

TEST_CASE("the simulated server behaves as the real one does", "[simulated]") {
  conformance::check_all(Simulation{GENERATE(false, true)}.api);
}

TEST_CASE("a fault strikes only matching requests, as often as asked", "[simulated]") {
  Simulation sim{GENERATE(false, true)};
  sim.put("a");
  sim.server.fail({.verb = "write", .resource = "pods"}, 429, 2, {{"Retry-After", "7"}});
  CHECK(sim.api.get("/api/v1/pods").status == 200);
  CHECK(find_header(must(sim.delete_pod()).headers, "Retry-After") == "7");
  CHECK(must(sim.delete_pod()).status == 429);
  CHECK(must(sim.delete_pod()).status == 200);
  CHECK(sim.server.count({.verb = "delete", .name = "a"}) == 3);
}

TEST_CASE("a broken connection may or may not have changed things", "[simulated]") {
  Simulation sim{GENERATE(false, true)};
  sim.put("a");
  sim.server.disconnect({});
  CHECK(sim.delete_pod().is(Errc::disconnected));
  CHECK(sim.server.keys(sim.pod).size() == 1);
  sim.server.lose_reply({});
  CHECK(sim.delete_pod().is(Errc::disconnected));
  CHECK(sim.server.keys(sim.pod).empty());
}

TEST_CASE("a hung request waits for its gate", "[simulated]") {
  Simulation sim{GENERATE(false, true)};
  sim.put("a");
  const Gate release = sim.server.hang({}, testkit::always);
  auto reply = std::async(std::launch::async, [&] { return sim.delete_pod(); });
  REQUIRE(eventually([&] { return sim.server.count({}) == 1; }));
  CHECK(sim.runner.run(sim.api.transport->send({.target = "/version", .timeout = 50ms}))
            .is(Errc::timed_out));
  CHECK(sim.server.keys(sim.pod).size() == 1);
  release.open();
  CHECK(must(reply.get()).status == 200);
}

TEST_CASE("watches fail on cue", "[simulated]") {
  Simulation sim{GENERATE(false, true)};
  auto lines = sim.watch_from(sim.put("a"));
  sim.put("b");
  CHECK(lines.next() == "ADDED b");

  SECTION("ended") {
    sim.server.send_bookmarks();
    sim.server.end_watches();
    CHECK(lines.next() == "BOOKMARK");
    CHECK(lines.next() == "end");
  }
  SECTION("truncated") {
    sim.server.truncate_watches();
    sim.put("c");
    CHECK(lines.next() == "disconnected");
    CHECK(lines.unread.starts_with(R"({"type":"ADDED")"));
  }
  SECTION("held, then released") {
    sim.server.hold_watches();
    sim.put("c");
    sim.server.inject("{\"type\":");
    sim.server.inject("\"MARK\"}\n");
    CHECK(lines.next() == "MARK");
    CHECK(sim.server.watch_backlog() == 1);
    sim.server.release_watches();
    CHECK(lines.next() == "ADDED c");
  }
  SECTION("held, then dropped") {
    sim.server.hold_watches();
    sim.put("c");
    sim.server.drop_watches();
    CHECK(lines.next() == "disconnected");
  }
  SECTION("its kind removed") {
    sim.server.remove_kind(sim.pod);
    CHECK(lines.next() == "DELETED a");
    CHECK(lines.next() == "DELETED b");
    CHECK(lines.next() == "end");
    CHECK(sim.api.get("/api/v1/pods").status == 404);
  }
}

TEST_CASE("a silenced watch does not even end", "[simulated]") {
  Simulation sim{false};
  auto lines = sim.watch_from(sim.put("a"), 200ms);
  sim.server.silence_watches();
  sim.put("b");
  sim.server.end_watches();
  CHECK(sim.server.open_watches() == 0);
  CHECK(lines.next() == "timed_out");
}

TEST_CASE("history ends at its limit, at compaction and at a roll-back", "[simulated]") {
  Simulation sim{false, {.history = 2}};
  const auto first = sim.put("a");
  const auto second = sim.put("b");
  sim.put("c");
  sim.put("d");
  CHECK(sim.watch_from(first).next() == "ERROR 410");
  CHECK(sim.watch_from(second).next() == "ADDED c");

  sim.server.roll_back(second);
  CHECK(sim.server.keys(sim.pod).size() == 2);
  CHECK(sim.api.get("/api/v1/pods?resourceVersion=" + std::to_string(second + 1))
            .at("/details/causes/0/reason") == "ResourceVersionTooLarge");

  const std::string token = sim.api.get("/api/v1/pods?limit=1").at("/metadata/continue");
  sim.server.compact();
  CHECK(sim.watch_from(second).next() == "ERROR 410");
  CHECK(sim.api.get("/api/v1/pods?limit=1&continue=" + escape_url(token)).status == 410);
}

TEST_CASE("a streaming list is served or refused in each way a real server has", "[simulated]") {
  Simulation sim{false};
  sim.put("a");
  const std::string target =
      "/api/v1/pods?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan";
  auto served = sim.api.watch(target);
  CHECK(served.next() == "ADDED a");
  CHECK(served.next() == "BOOKMARK");
  CHECK(string_at(served.last, "/object/metadata/annotations/k8s.io~1initial-events-end") ==
        "true");

  sim.server.set_streaming_lists(StreamingLists::refused);
  CHECK(sim.api.get(target).status == 422);
  sim.server.set_streaming_lists(StreamingLists::error_in_stream);
  CHECK(sim.api.watch(target).next() == "ERROR 500");
  sim.server.set_streaming_lists(StreamingLists::never_end);
  auto endless = sim.api.watch(target);
  sim.put("b");
  CHECK(endless.next() == "ADDED a");
  CHECK(endless.next() == "ADDED b");
}

TEST_CASE("discovery follows kinds and failing groups", "[simulated]") {
  Simulation sim{false};
  const std::string aggregated =
      "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
  CHECK(sim.api.get("/apis/a.test/v1").status == 404);
  sim.server.add_kind({.kind = {"a.test/v1", "Goose"}, .plural = "geese"});
  CHECK(sim.api.get("/apis/a.test/v1").at("/resources/0/name") == "geese");
  CHECK(sim.api.get("/apis", aggregated).at("/items/0/versions/0/resources/0/scope") == "Cluster");

  sim.server.set_group_failing("a.test", true);
  CHECK(sim.api.get("/apis/a.test/v1").status == 503);
  CHECK(sim.api.get("/apis/a.test/v1/geese").status == 503);
  CHECK(sim.api.get("/apis", aggregated).at("/items/0/versions/0/freshness") == "Stale");
}

}  // namespace keelson::test
