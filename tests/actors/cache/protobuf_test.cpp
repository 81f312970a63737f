#include <keelson/testkit/protobuf.hpp>
#include "support/rig.hpp"

namespace keelson::test {
namespace {

struct ProtobufRig {
  /// Has a member that only a newer server would know.
  static Object newer_map(const char* name) {
    Object map{to_json(a_map(name))};
    map.json.as_object()["novelty"] = "kept";
    return map;
  }

  /// Whether each list or watch of ConfigMaps asked for protobuf.
  [[nodiscard]] std::vector<bool> asked() const {
    std::vector<bool> all;
    for (const auto& request : server.requests({.resource = "configmaps"}))
      all.push_back(contains(find_header(request.headers, "Accept").value_or(""), "protobuf"));
    return all;
  }

  testkit::SimulatedServer server{{.protobuf = true}};
  testkit::Runner runner;
  Metrics metrics;
  Client client{server.transport(),
                {.log = Logger{LogFormat::text, LogLevel::error}, .metrics = metrics}};
  const Kind kind = kind_of<ConfigMap>();
};

constexpr std::string_view map_fallback = R"(keelson_protobuf_fallback{kind="ConfigMap"} 1)";

TEST_CASE_METHOD(ProtobufRig, "a field that the table lacks is never lost from a cache",
                 "[protobuf]") {
  const bool streaming = GENERATE(true, false);
  const bool in_the_list = GENERATE(true, false);
  server.put(a_map("a"));
  if (in_the_list) server.put(newer_map("b"));
  Cache cache{{.tuning = {.streaming_lists = streaming, .page_size = 1}}};
  const auto maps = cache.watch(kind);
  const auto secrets = cache.watch<Secret>();
  Journal changes;
  maps.observe(
      {.changed = [=](const Change& change) { changes.add(std::string{change.latest().name()}); }});
  const auto running = runner.start(cache.run(client));
  must(runner.run(maps.wait_for_sync()));
  must(runner.run(secrets.wait_for_sync()));
  const Ref<Entry> first = maps.entry({"default", "a"});
  CHECK(contains(metrics.render(), map_fallback) == in_the_list);

  if (!in_the_list) server.put(newer_map("b"));
  server.put(a_map("c"));
  REQUIRE(changes.reaches("c"));
  CHECK(changes.lines() == Lines{"a", "b", "c"});
  for (const Key& key : server.keys(kind))
    CHECK(must(maps.find(key))->json == server.get(kind, key));
  CHECK(maps.entry({"default", "a"}) == first);
  CHECK(maps.status().relists == 0);
  CHECK(asked().front());
  CHECK_FALSE(asked().back());
  CHECK(contains(metrics.render(), map_fallback));
  CHECK_FALSE(contains(metrics.render(), R"(fallback{kind="Secret"})"));
}

TEST_CASE_METHOD(ProtobufRig, "a list starts again in JSON, and repeats no item", "[protobuf]") {
  server.put(a_map("a"));
  CHECK(must(runner.run(client.list(kind))).at(0).json == server.get(kind, {"default", "a"}));
  server.put(newer_map("b"));
  const auto listed = must(runner.run(client.list(kind, {.page_size = 1})));
  REQUIRE(listed.size() == 2);
  CHECK(string_at(listed[1].json, "/novelty") == "kept");
  CHECK(asked() == std::vector{true, true, true, false, false});
}

TEST_CASE_METHOD(ProtobufRig, "bad bytes in a watch cost no change and no list", "[protobuf]") {
  Cache cache;
  const auto maps = cache.watch(kind);
  const auto running = runner.start(cache.run(client));
  must(runner.run(maps.wait_for_sync()));
  server.inject("no event\n");
  server.put(a_map("a"));
  CHECK(eventually([&] { return maps.status().objects == 1; }));
  CHECK(asked() == std::vector{true, false});
  CHECK(maps.status().relists == 0);
}

TEST_CASE_METHOD(ProtobufRig, "a refusal in protobuf has its reason and message", "[protobuf]") {
  const Json status = json(R"({"kind":"Status","apiVersion":"v1","message":"no <you>",
      "reason":"Forbidden","details":{"causes":[{"field":"f"}]},"code":403,"novelty":1})");
  server.respond({.verb = "list"}, {.status = 403, .body = testkit::to_protobuf(status)});
  const Error error = error_of(runner.run(client.list(kind)));
  CHECK(error.code == Errc::forbidden);
  CHECK(error.message == "no <you>");
  CHECK(error.causes.at(0).field == "f");
}

TEST_CASE_METHOD(ProtobufRig, "a setting turns protobuf off", "[protobuf]") {
  const bool protobuf = GENERATE(true, false);
  const Manager manager{server.transport(),
                        {.log = Logger{LogFormat::text, LogLevel::error}, .protobuf = protobuf}};
  const auto maps = Manager{manager}.watch(kind);
  const auto running = runner.start(manager.run());
  must(runner.run(maps.wait_for_sync()));
  CHECK(asked() == std::vector{protobuf});
}

}  // namespace
}  // namespace keelson::test
