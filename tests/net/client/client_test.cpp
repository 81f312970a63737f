#include <keelson/kinds/apps.hpp>
#include "support/rig.hpp"

namespace keelson::test {
namespace {

TEST_CASE("a name that would address something else is never sent", "[client]") {
  Rig rig;
  rig.server.put(a_map("kept"));
  const Client client = rig.client();
  for (const char* name : {"", ".", "..", "a/b", "a%2Fb"}) {
    CAPTURE(name);
    CHECK(rig.runner.run(client.remove<ConfigMap>({"default", name})).is(Errc::bad_input));
    CHECK(rig.runner.run(client.get<ConfigMap>({"default", name})).is(Errc::bad_input));
  }
  CHECK(rig.runner.run(client.get<ConfigMap>({"../x", "kept"})).is(Errc::bad_input));
  CHECK(rig.runner.run(client.remove_all(kind_of<ConfigMap>(), {})).is(Errc::bad_input));
  CHECK(rig.server.count({.resource = "configmaps"}) == 0);
}

TEST_CASE("a patch whose version guard is empty is never sent", "[client]") {
  Rig rig;
  rig.server.put(a_map("kept"));
  for (const Patch& patch : {Patch::labels({{"a", "b"}}), Patch::json({})}) {
    const Error error = error_of(
        rig.runner.run(rig.client().patch<ConfigMap>({"default", "kept"}, patch.if_version(""))));
    CHECK(error.code == Errc::bad_input);
    CHECK(contains(error.text(), "patching ConfigMap default/kept: if_version"));
  }
  CHECK(rig.server.count({.resource = "configmaps"}) == 0);
}

TEST_CASE("a refusal is a value with the server's words and what was being done", "[client]") {
  Rig rig;
  rig.server.respond({.verb = "create"},
                     {.status = 422, .body = R"({"kind":"Status","reason":"Invalid","message":"no",
      "details":{"causes":[{"reason":"FieldValueInvalid","field":"data","message":"too long"}]}})"});
  const Error invalid = error_of(rig.runner.run(rig.client().create(a_map("a"))));
  CHECK(invalid.text() == "creating ConfigMap default/a: no");
  CHECK((invalid.code == Errc::invalid && invalid.http_status == 422 &&
         invalid.causes.at(0).field == "data"));
  rig.server.respond({.verb = "get"}, {.status = 503, .body = "service unavailable\n"});
  CHECK(error_of(rig.runner.run(rig.client().get<ConfigMap>({"", "a"}))).text() ==
        "getting ConfigMap default/a: HTTP 503: service unavailable");
}

TEST_CASE("a 429 is waited out for as long as the server asks", "[client]") {
  Rig rig;
  const auto clock = std::make_shared<testkit::ManualClock>();
  const Client client = rig.client({.clock = clock});
  rig.server.fail({.verb = "create"}, 429, 1, {{"retry-after", "3"}});
  const auto creating = rig.runner.start([&]() -> Task<Result<void>> {
    const auto created = co_await client.create(a_map("a"));
    co_return created ? Result<void>{} : created.error();
  });
  REQUIRE(eventually([&] { return clock->next_alarm() >= 3s; }));
  CHECK(rig.server.count({.verb = "create"}) == 1);
  clock->advance(4s);
  CHECK(creating.join().has_value());
}

TEST_CASE("only a 429 that a disruption budget causes comes back at once", "[client]") {
  Rig rig;
  const auto refuse = [&](const std::string& name, const std::string& cause) {
    rig.server.respond(
        {.verb = "create"},
        {.status = 429,
         .headers = {{"Retry-After", "0"}},
         .body = R"({"kind":"Status","details":{"causes":[{"reason":")" + cause + R"("}]}})"});
    return rig.runner.run(rig.client().create(a_map(name)));
  };
  CHECK(refuse("a", "DisruptionBudget").is(Errc::disruption_budget));
  CHECK(refuse("b", "Busy").has_value());
  CHECK(rig.server.count({.verb = "create"}) == 3);
}

TEST_CASE("a call is sent again only when that is safe and there is time", "[client]") {
  Rig rig;
  const Client client = rig.client();
  const Headers now{{"Retry-After", "0"}};
  const auto creates = [&](Errc code, const WriteOptions& options = {}) {
    CHECK(rig.runner.run(client.create(a_map("a"), options)).is(code));
    return rig.server.count({.verb = "create"});
  };
  SECTION("a 429 with no Retry-After") {
    rig.server.fail({.verb = "create"}, 429);
    CHECK(creates(Errc::throttled) == 1);
  }
  SECTION("a wait beyond the deadline") {
    rig.server.fail({.verb = "create"}, 429, 1, {{"Retry-After", "3600"}});
    CHECK(creates(Errc::throttled) == 1);
  }
  SECTION("retries turned off") {
    rig.server.fail({.verb = "create"}, 429, 1, now);
    CHECK(creates(Errc::throttled, {.retry = false}) == 1);
  }
  SECTION("endless 429s") {
    rig.server.fail({.verb = "create"}, 429, testkit::always, now);
    CHECK(creates(Errc::throttled) == 11);
  }
  SECTION("a write that met a 5xx") {
    rig.server.fail({.verb = "create"}, 500, 1, now);
    CHECK(creates(Errc::server_error) == 1);
  }
  SECTION("a write whose reply was lost") {
    rig.server.lose_reply({.verb = "create"});
    CHECK(creates(Errc::disconnected) == 1);
  }
  SECTION("a read") {
    rig.server.put(a_map("a"));
    rig.server.disconnect({.verb = "get"});
    rig.server.fail({.verb = "get"}, 500, 1, now);
    CHECK(rig.runner.run(client.get<ConfigMap>({"default", "a"})).has_value());
  }
}

TEST_CASE("every call has a deadline and can be cancelled", "[client]") {
  Rig rig;
  const Client client = rig.client();
  rig.server.hang({.verb = "get"}, testkit::always);
  CHECK(rig.runner.run(client.get<ConfigMap>({"default", "a"}, {.timeout = 20ms}))
            .is(Errc::timed_out));
  rig.server.clear_requests();
  const auto getting = rig.runner.start([&]() -> Task<Result<void>> {
    co_return (co_await client.get<ConfigMap>({"default", "a"})).error();
  });
  REQUIRE(eventually([&] { return rig.server.count({.verb = "get"}) == 1; }));
  getting.cancel();
  CHECK(getting.join().is(Errc::cancelled));
}

TEST_CASE("a list whose token expires starts again without it", "[client]") {
  Rig rig;
  for (int index = 0; index < 7; ++index) rig.server.put(a_map(std::to_string(index)));
  rig.server.fail({.verb = "list", .target_contains = "continue="}, 410);
  const auto maps = must(rig.runner.run(rig.client().list(kind_of<ConfigMap>(), {.page_size = 1})));
  REQUIRE(maps.size() == 7);
  CHECK(maps.back().kind() == kind_of<ConfigMap>());
}

TEST_CASE("the server's warnings are logged once each", "[client]") {
  Rig rig;
  rig.server.respond(
      {.verb = "get"},
      {.headers = {{"Warning", R"(299 - "use \"v2\"")"}, {"Warning", R"(110 - "old")"}},
       .body = "{}"},
      2);
  const Client client = rig.client();
  for (int call = 0; call < 2; ++call)
    must(rig.runner.run(client.get<ConfigMap>({"default", "a"})));
  CHECK(rig.log.lines() == Lines{R"(the API server warns warning=use "v2")"});
}

TEST_CASE("a group that fails discovery affects only its own kinds", "[client][discovery]") {
  const testkit::Runner runner;
  testkit::SimulatedServer server{{.aggregated_discovery = GENERATE(true, false)}};
  server.set_group_failing("apps", true);
  const Client client{server.transport()};
  CHECK(must(runner.run(client.resolve_name("cm")))->plural == "configmaps");
  CHECK(must(runner.run(client.resolve(kind_of<Pod>())))->has_subresource("status"));
  CHECK(runner.run(client.resolve(kind_of<Deployment>())).is(Errc::server_error));
  CHECK(runner.run(client.resolve_name("deployments.apps")).is(Errc::server_error));
  CHECK(runner.run(client.resolve_name("nonesuch")).is(Errc::unknown_kind));
}

TEST_CASE("a kind is discovered once, and a missing one is looked for again",
          "[client][discovery]") {
  Rig rig;
  const Client client = rig.client();
  for (int call = 0; call < 3; ++call) must(rig.runner.run(client.resolve(kind_of<Pod>())));
  must(rig.runner.run(client.resolve(kind_of<Secret>())));
  CHECK(rig.server.count({.verb = "discovery"}) == 1);

  const Kind any{"example.com/*", "Mouse"};
  CHECK(rig.runner.run(client.resolve(any)).is(Errc::unknown_kind));
  rig.server.add_kind({.kind = {"example.com/v2", "Mouse"}, .plural = "mice"});
  REQUIRE(eventually([&] { return rig.runner.run(client.resolve(any)).has_value(); }));
  CHECK(must(rig.runner.run(client.resolve(any)))->kind.version == "v2");
}

}  // namespace
}  // namespace keelson::test
