#include "support/rig.hpp"

#include <keelson/limits.hpp>

#include <random>

namespace keelson::test {
namespace {

using testkit::StreamingLists;

/// A cache of ConfigMaps, and each change it told of: "+a", "~a", "-a", and "-a?" if inferred.
struct Watched : Rig {
  Journal changes;
  std::optional<Store<ConfigMap>> maps;
  std::optional<testkit::Background> running;

  void start(Watch watch = {}, const WatchTuning& tuning = brisk_tuning, bool over_tls = false) {
    Cache cache{{.tuning = tuning}};
    maps = cache.watch<ConfigMap>(std::move(watch));
    maps->observe({.changed = [told = changes](const Change& change) {
      const char* sign = change.before ? "~" : "+";
      told.add((change.after ? sign : "-") + std::string{change.latest().name()} +
               (change.inferred ? "?" : ""));
    }});
    running = runner.start(cache.run(
        over_tls ? must(Client::create(runner.executor(), server.config(), {.log = log.logger()}))
                 : client()));
  }
  void sync() {
    must(runner.run(maps->wait_for_sync()));
    REQUIRE(eventually(
        [&] { return server.open_watches() > 0 && maps->status().phase == WatchPhase::watching; }));
  }
  [[nodiscard]] bool mirrors_server() const {
    const auto entries = must(maps->entries());
    return std::ranges::equal(
        entries, server.keys(kind_of<ConfigMap>()), [&](const Ref<Entry>& entry, const Key& key) {
          return must(entry->as()).json == server.get(kind_of<ConfigMap>(), key);
        });
  }
  [[nodiscard]] bool converges() const {
    return eventually([&] { return mirrors_server(); });
  }
};

TEST_CASE("a cache syncs by stream or by pages, and never from a replica that may lag", "[cache]") {
  Watched rig;
  const auto mode = GENERATE(StreamingLists::served, StreamingLists::refused,
                             StreamingLists::error_in_stream, StreamingLists::never_end);
  rig.server.set_streaming_lists(mode);
  for (const char* name : {"a", "b", "c"}) rig.server.put(a_map(name));
  WatchTuning tuning{.page_size = 2};
  if (mode == StreamingLists::never_end) tuning.stream_silence = 50ms;
  rig.start({}, tuning);
  rig.sync();
  rig.server.put(a_map("a", "2"));
  rig.server.remove(kind_of<ConfigMap>(), {"default", "b"});
  REQUIRE(rig.changes.reaches("-b"));
  CHECK(rig.changes.lines() == Lines{"+a", "+b", "+c", "~a", "-b"});
  CHECK(must(rig.maps->find({"default", "a"}))->data.at("value") == "2");
  CHECK(rig.server.count({.verb = "list"}) == (mode == StreamingLists::served ? 0 : 2));
  CHECK(rig.server.count({.verb = "list", .target_contains = "resourceVersion="}) == 0);
  CHECK_FALSE(rig.server.requests({.verb = "watch"}).front().query.contains("resourceVersion"));
  CHECK(rig.log.lines().empty());
}

TEST_CASE("a relist after 410 infers deletes, sees a recreation, and reuses the rest", "[cache]") {
  Watched rig;
  rig.server.set_streaming_lists(GENERATE(StreamingLists::served, StreamingLists::refused));
  for (const char* name : {"gone", "reborn", "same"}) rig.server.put(a_map(name));
  rig.start();
  rig.sync();
  const Ref<Entry> same = rig.maps->entry({"default", "same"});
  rig.server.hold_watches();
  rig.server.remove(kind_of<ConfigMap>(), {"default", "gone"});
  rig.server.remove(kind_of<ConfigMap>(), {"default", "reborn"});
  rig.server.put(a_map("reborn"));
  rig.server.compact();
  rig.server.drop_watches();
  rig.server.release_watches();
  REQUIRE(rig.changes.reaches("-gone?"));
  CHECK(rig.changes.lines() == Lines{"+gone", "+reborn", "+same", "-reborn?", "+reborn", "-gone?"});
  CHECK(rig.maps->entry({"default", "same"}) == same);
  CHECK(rig.maps->status().relists == 1);
}

TEST_CASE("a broken stream resumes where it was, with no relist", "[cache]") {
  Watched rig;
  WatchTuning tuning = brisk_tuning;
  const std::string fault = GENERATE("dropped", "truncated", "ended", "silent");
  CAPTURE(fault);
  if (fault == "silent") tuning.watch_timeout = tuning.margin = 500ms;
  rig.start({}, tuning, true);
  rig.sync();
  if (fault == "dropped") rig.server.drop_watches();
  if (fault == "truncated") rig.server.truncate_watches();
  if (fault == "ended") rig.server.end_watches();
  if (fault == "silent") rig.server.silence_watches();
  rig.server.put(a_map("a"));
  REQUIRE(rig.converges());
  REQUIRE(rig.changes.reaches("+a"));
  CHECK(rig.changes.size() == 1);
  CHECK(rig.maps->status().relists == 0);
}

TEST_CASE("a silent watch is resumed long before its time is up, and that is no error", "[cache]") {
  Watched rig;
  WatchTuning tuning = brisk_tuning;
  tuning.watch_timeout = 1h;
  tuning.watch_silence = 200ms;
  rig.start({}, tuning, true);
  rig.sync();
  for (const std::string name : {"a", "b"}) {
    rig.server.silence_watches();
    rig.server.put(a_map(name));
    REQUIRE(rig.changes.reaches("+" + name));
  }
  CHECK(rig.changes.size() == 2);
  CHECK(rig.maps->status().errors == 0);
}

TEST_CASE("a bookmark moves the resume point and tells nobody", "[cache]") {
  Watched rig;
  rig.start();
  rig.sync();
  const auto version = rig.server.put(Secret{.metadata = {.name = "other", .ns = "default"}});
  rig.server.send_bookmarks();
  rig.server.end_watches();
  REQUIRE(eventually([&] { return rig.server.count({.verb = "watch"}) == 2; }));
  CHECK(rig.server.requests({.verb = "watch"}).back().query.at("resourceVersion") ==
        std::to_string(version));
  CHECK(rig.changes.size() == 0);
}

TEST_CASE("a server restored from a backup is noticed", "[cache]") {
  Watched rig;
  const auto backup = rig.server.put(a_map("old"));
  rig.server.put(a_map("lost"));
  rig.start();
  rig.sync();
  rig.server.roll_back(backup);
  CHECK(rig.changes.reaches("-lost?"));
}

TEST_CASE("a watcher outlasts every refusal, and its status says why it waits", "[cache]") {
  Watched rig;
  rig.server.put(a_map("a"));
  const int status = GENERATE(400, 401, 403, 404, 410, 429, 500, 504);
  CAPTURE(status);
  rig.server.fail({.resource = "configmaps"}, status, testkit::always);
  rig.start();
  REQUIRE(eventually([&] { return rig.maps->status().errors >= 3; }));
  CHECK(rig.maps->status().failure.has_value());
  CHECK_FALSE(rig.maps->status().synced);
  rig.server.clear_faults();
  rig.sync();
  CHECK(rig.mirrors_server());
  CHECK_FALSE(rig.maps->status().failure.has_value());
}

TEST_CASE("an expired page token drops the pages so far, and the next ones are larger", "[cache]") {
  Watched rig;
  for (const char* name : {"a", "b", "c"}) rig.server.put(a_map(name));
  rig.server.fail({.verb = "list", .target_contains = "continue="}, 410, testkit::always);
  rig.start({}, {.streaming_lists = false, .page_size = 1, .backoff = {1ms, 1ms}});
  rig.sync();
  CHECK(rig.changes.lines() == Lines{"+a", "+b", "+c"});
  CHECK(rig.server.requests({.verb = "list"}).back().query.at("limit") == "4");
}

TEST_CASE("a version that the server calls too large leads to a fresh list", "[cache]") {
  Watched rig;
  rig.start();
  rig.sync();
  rig.server.inject(R"({"type":"ERROR","object":{"kind":"Status","code":504,"reason":"Timeout",)"
                    R"("details":{"causes":[{"reason":"ResourceVersionTooLarge"}]}}})"
                    "\n");
  CHECK(eventually([&] { return rig.maps->status().relists == 1; }));
}

TEST_CASE("an object beyond the limits is reported and skipped, and its kind goes on", "[cache]") {
  Watched rig;
  rig.server.put(a_map("huge"));
  rig.start();
  rig.sync();
  rig.server.inject(
      R"({"type":"MODIFIED","object":{"metadata":{"name":"huge","namespace":"default","uid":")" +
      std::string{rig.maps->entry({"default", "huge"})->uid()} + R"("},"data":")" +
      std::string(limits::object_bytes, 'x') + "\"}}\n");
  rig.server.put(a_map("next"));
  REQUIRE(rig.changes.reaches("+next"));
  CHECK(rig.changes.lines() == Lines{"+huge", "~huge", "+next"});
  CHECK(rig.maps->find({"default", "huge"}).is(Errc::malformed));
  CHECK(rig.log.count("skipping an object that cannot be read") == 1);
}

TEST_CASE("a garbled event leads to a fresh list", "[cache]") {
  Watched rig;
  rig.start();
  rig.sync();
  rig.server.inject("<html>");
  rig.server.put(a_map("swallowed"));
  CHECK(rig.changes.reaches("+swallowed"));
}

TEST_CASE("selectors and namespaces confine a watch, and queries use its indexes", "[cache]") {
  Watched rig;
  const auto put = [&](const char* ns, const char* name, const char* value, const char* tier,
                       const char* owner) {
    ConfigMap map = a_map(name, value, ns);
    map.metadata.labels = {{"tier", tier}};
    map.metadata.owner_references = {
        {.api_version = "v1", .kind = "Pod", .name = "p", .uid = owner}};
    rig.server.put(map);
  };
  put("one", "a", "x", "web", "o1");
  put("one", "b", "y", "db", "o1");
  put("two", "c", "x", "web", "o2");
  put("two", "hidden", "x", "none", "o1");
  put("three", "elsewhere", "x", "web", "o1");
  rig.start({.namespaces = {"two", "one"}, .labels = "tier!=none", .indexes = {"/data/value"}});
  rig.sync();
  const auto names = [&](const Query& query) {
    std::string all;
    for (const auto& map : must(rig.maps->list(query))) all += map->metadata.name;
    return all;
  };
  const Query value_x{.field = FieldMatch{"/data/value", "x"}};
  CHECK(names({}) == "abc");
  CHECK(names({.ns = "two"}) == "c");
  CHECK(names({.labels = {.match_labels = {{"tier", "web"}}}}) == "ac");
  CHECK(names(value_x) == "ac");
  CHECK(names({.field = value_x.field, .owner_uid = "o1"}) == "a");
  CHECK(rig.maps->list({.field = FieldMatch{"/data/other", "x"}}).is(Errc::bad_input));

  put("one", "b", "x", "db", "o2");
  put("one", "a", "x", "none", "o1");
  REQUIRE(rig.changes.reaches("-a"));
  CHECK(names(value_x) == "bc");
  CHECK(names({.owner_uid = "o1"}).empty());
  CHECK(names({.owner_uid = "o2"}) == "bc");
}

TEST_CASE("watches of the same objects are one watch", "[cache]") {
  const Rig rig;
  Cache cache{{.namespaces = {"one", "two"}}};
  const auto nodes = cache.watch<Node>({.pointers = {"/spec/podCIDR"}});
  cache.watch<Node>({.indexes = {"/spec/providerID"}});
  const auto running = rig.runner.start(cache.run(rig.client()));
  must(rig.runner.run(nodes.wait_for_sync()));
  CHECK(rig.server.count({.verb = "watch"}) == 1);
  CHECK_THROWS_AS(cache.watch<Pod>(), std::logic_error);
}

TEST_CASE("a cache ends up as the server is, whatever befalls its watch", "[cache]") {
  const auto seed = GENERATE(1U, 2U, 3U, 4U, 5U, 6U);
  CAPTURE(seed);
  std::mt19937 random{seed};
  Watched rig;
  rig.start({}, {.streaming_lists = seed % 2 == 0, .page_size = 3, .backoff = {1ms, 2ms}});
  for (int step = 0; step < 300; ++step) {
    const Key key{"default", std::to_string(random() % 12)};
    const auto choice = random() % 30;
    if (choice == 0) rig.server.drop_watches();
    if (choice == 1) rig.server.compact();
    if (choice == 2) rig.server.end_watches();
    if (choice == 3) rig.server.fail({.resource = "configmaps"}, 429);
    if (choice == 4) rig.server.truncate_watches();
    if (choice == 5) REQUIRE(rig.converges());
    if (choice > 22 && !rig.server.get(kind_of<ConfigMap>(), key).is_null()) {
      rig.server.remove(kind_of<ConfigMap>(), key);
    } else {
      rig.server.put(a_map(key.name, std::to_string(step)));
    }
  }
  CHECK(rig.converges());
}

}  // namespace
}  // namespace keelson::test
