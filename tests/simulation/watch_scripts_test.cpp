#include <keelson/cache.hpp>
#include <keelson/kinds/core.hpp>

#include <fmt/format.h>

#include "simulation/world.hpp"
#include "support/check.hpp"

/// \file
/// Servers that keep few of kube-apiserver's promises, or lose their history, against a cache with
/// the default timing.

namespace keelson::simulation {
namespace {

using testkit::always;
using testkit::StreamingLists;

struct CacheScript {
  CacheScript() = default;
  CacheScript(const CacheScript&) = delete;
  CacheScript& operator=(const CacheScript&) = delete;
  ~CacheScript() {
    running.cancel();
    world.run_for(1s);
  }

  void start(Watch watch = {}, const WatchTuning& tuning = {}) {
    Cache cache{{.tuning = tuning}};
    store = cache.watch(watched, std::move(watch));
    store->observe({.changed = [this](const Change& change) { changes.push_back(change); }});
    const Logger log{LogFormat::text, LogLevel::off};
    running.spawn(world.executor(), cache.run(Client{server.transport(), {.log = log}}));
  }
  void put(const std::string& name, const std::string& value = "1") {
    world.create(kind, {"n", name}, {{"/data/value", Json(value)}});
  }
  [[nodiscard]] bool mirrors_server() const {
    return std::ranges::equal(test::must(store->entries()), server.keys(kind),
                              [&](const Ref<Entry>& entry, const Key& key) {
                                return test::must(entry->as()).json == server.get(kind, key);
                              });
  }
  [[nodiscard]] std::size_t lists() const {
    return server.count({.verb = "list"}) + server.count({.target_contains = "sendInitialEvents"});
  }
  void serve(std::vector<std::string> verbs = {}) {
    server.add_kind(
        {.kind = kind, .plural = "things", .verbs = std::move(verbs), .namespaced = true});
  }

  World world{Plan{}, true};
  testkit::SimulatedServer& server = world.server;
  Kind kind{"example.com/v1alpha1", "Thing"};
  Kind watched = kind;
  std::optional<EntryStore> store;
  std::vector<Change> changes;
  TaskGroup running;
};

TEST_CASE_METHOD(CacheScript, "whatever can be listed syncs within 20 s, and is then followed",
                 "[servers]") {
  const std::string habit =
      GENERATE("ignores streaming", "ignores streaming, with creations", "has no watch verb", "404",
               "405", "400", "500", "501", "429", "lists in place of a watch",
               "ends each watch at once", "indents its events", "refuses pages");
  CAPTURE(habit);
  serve(habit == "has no watch verb" ? std::vector<std::string>{"get", "list"}
                                     : std::vector<std::string>{});
  if (habit.starts_with("ignores")) server.set_streaming_lists(StreamingLists::never_end);
  if (habit.size() == 3) server.fail({.verb = "watch"}, std::stoi(habit), always);
  const std::map<std::string, std::string> watch_bodies{
      {"lists in place of a watch", "{\"kind\":\"ThingList\",\"items\":[]}\n"},
      {"ends each watch at once", ""},
      {"indents its events", "{\n \"type\": \"BOOKMARK\",\n \"object\": {}\n}\n"}};
  if (const auto body = watch_bodies.find(habit); body != watch_bodies.end())
    server.respond({.verb = "watch"}, {.status = 200, .body = body->second}, always);
  if (habit == "refuses pages") {
    server.set_streaming_lists(StreamingLists::refused);
    server.fail({.verb = "list", .target_contains = "limit="}, 400, always);
  }
  put("gone");
  start();
  for (int second = 0; second < 19; ++second) {
    put(habit.ends_with("creations") ? std::to_string(second) : "busy", std::to_string(second));
    world.run_for(1s);
  }
  CHECK(store->status().synced);
  server.remove(kind, {"n", "gone"});
  put("late");
  world.run_for(habit == "405" || habit == "has no watch verb" ? 5s : 90s);
  CHECK(mirrors_server());
}

TEST_CASE_METHOD(CacheScript, "objects and lists with no version are followed by their content",
                 "[servers]") {
  serve();
  const auto answer = [&](int usage) {
    server.clear_faults();
    server.fail({.verb = "watch"}, 405, always);
    const std::string body = fmt::format(
        R"({{"items":[{{"metadata":{{"name":"a","namespace":"n"}},"usage":{}}}]}})", usage);
    server.respond({.verb = "list"}, {.status = 200, .body = body}, always);
    world.run_for(20s);
    return integer_at(test::must(store->entry({"n", "a"})->as()).json, "/usage");
  };
  start();
  CHECK(answer(1) == 1);
  CHECK(answer(2) == 2);
  CHECK(changes.size() == 2);
  CHECK(store->status().phase == WatchPhase::watching);
}

TEST_CASE_METHOD(CacheScript, "a streaming list that is only slow is never taken as complete",
                 "[servers]") {
  serve();
  server.set_streaming_lists(StreamingLists::never_end);
  server.hang({.verb = "list"}, always);
  put("a");
  start();
  world.run_for(5min);
  CHECK((!store->status().synced && changes.empty()));
}

TEST_CASE_METHOD(CacheScript, "a request for metadata alone accepts whole objects", "[servers]") {
  serve();
  server.set_streaming_lists(StreamingLists::refused);
  start({.metadata_only = true});
  world.run_for(1s);
  for (const char* verb : {"list", "watch"}) {
    const Headers headers = server.requests({.verb = verb}).at(0).headers;
    CHECK(find_header(headers, "Accept")->ends_with(";v=v1,application/json"));
  }
}

TEST_CASE_METHOD(CacheScript, "watches that keep ending early lead to ever fewer lists",
                 "[servers]") {
  const std::string ending = GENERATE("410", "garbage", "clean", "dropped");
  CAPTURE(ending);
  serve();
  start();
  for (Duration passed{}; passed < 40s; passed += 1200ms) {
    if (passed < 15s) server.clear_requests();
    world.run_for(1200ms);
    if (ending == "410")
      server.inject(R"({"type":"ERROR","object":{"kind":"Status","code":410}})"
                    "\n");
    if (ending == "garbage") server.inject("<html>\n");
    if (ending == "clean") server.end_watches();
    if (ending == "dropped") server.drop_watches();
  }
  CHECK(lists() <= 5);
}

TEST_CASE_METHOD(CacheScript, "the cache equals a restored server within seconds", "[restore]") {
  const bool clean_end = GENERATE(true, false);
  const int created_since = GENERATE(0, 15, 20);
  const bool large = GENERATE(true, false);
  CAPTURE(clean_end, created_since, large);
  serve();
  for (const char* name : {"deleted", "edited", "same"}) put(name);
  const std::uint64_t backup = server.resource_version();
  start({}, {.page_size = large ? 5U : 500U});
  world.run_for(1s);
  put("edited", "lost");
  for (int index = 0; index < 15; ++index) put(fmt::format("ghost-{}", index));
  server.remove(kind, {"n", "deleted"});
  world.run_for(1s);
  const Ref<Entry> same = store->entry({"n", "same"});

  if (clean_end) server.end_watches();
  server.roll_back(backup);
  put("edited", "at the very version that the cache has");
  for (int index = 0; index < created_since; ++index) put(fmt::format("new-{}", index));
  world.run_for(6s);
  CHECK(mirrors_server());
  CHECK(store->entry({"n", "same"}) == same);
}

TEST_CASE_METHOD(CacheScript, "a break with no restore costs no relist, and a large kind no list",
                 "[restore]") {
  const bool large = GENERATE(true, false);
  serve();
  start({}, {.page_size = large ? 2U : 500U});
  world.run_for(1s);
  for (const char* name : {"a", "b", "c"}) put(name);
  world.run_for(1s);
  server.drop_watches();
  put("a", "2");
  server.remove(kind, {"n", "b"});
  world.run_for(1min);
  CHECK(mirrors_server());
  CHECK(changes.size() == 5);
  CHECK(store->status().relists == 0);
  CHECK(server.count({.verb = "list"}) == (large ? 0 : 1));
}

TEST_CASE_METHOD(CacheScript, "a change of the served version deletes nothing", "[versions]") {
  const bool follows = GENERATE(true, false);
  if (follows) watched.version = "*";
  serve();
  put("a");
  start();
  world.run_for(5s);
  world.change_version({&kind}, true);
  world.run_for(1min);
  CHECK(std::ranges::all_of(changes, [](const Change& change) { return change.after != nullptr; }));
  CHECK(mirrors_server() == follows);
  CHECK(store->status().phase == (follows ? WatchPhase::watching : WatchPhase::absent));

  server.drop_watches();
  server.remove_kind(kind);
  world.run_for(1min);
  CHECK(store->status().objects == 0);
}

}  // namespace
}  // namespace keelson::simulation
