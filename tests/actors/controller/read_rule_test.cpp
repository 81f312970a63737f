#include "support/rig.hpp"

namespace keelson::test::read_rule {
namespace {

struct Row {
  std::string name;
  std::vector<Watch> own, shared, others;
  std::string sees;  ///< What `find` says of an object with no label, and all that `list` gives.
  bool asks_server = false;
};

const Watch ours{.labels = "ours"};
const Watch metadata{.metadata_only = true};
const Watch elsewhere{.namespaces = {"other"}};

Task<std::string> look(Context ctx) {
  const auto found = must(co_await ctx.find<ConfigMap>({"default", "plain"}));
  std::string seen = "none |";
  if (found) seen = found->data.empty() ? "metadata |" : "whole |";
  const auto listed = must(co_await ctx.list<ConfigMap>());
  for (const auto& map : listed) seen += ' ' + map->metadata.name;
  co_return seen;
}

TEST_CASE("a read by kind takes the widest own watch, and never another loop's filter", "[reads]") {
  const std::string all = "whole | labelled plain far";
  const Row row = GENERATE_COPY(values<Row>({
      {"no selector over a selector", {ours, {}}, {}, {}, all},
      {"in either order", {{}, ours}, {}, {}, all},
      {"whole over metadata", {metadata, {}}, {}, {}, all},
      {"all namespaces over some", {elsewhere, {}}, {}, {}, all},
      {"else the first declared", {ours, metadata}, {}, {}, "none | labelled"},
      {"whichever that is", {metadata, ours}, {}, {}, "metadata | labelled plain far"},
      {"its own before any other", {ours}, {{}}, {{}}, "none | labelled"},
      {"the manager's before another loop's", {}, {ours}, {{}}, "none | labelled"},
      {"another loop's that is complete", {}, {}, {ours, {}}, all},
      {"not its selector", {}, {}, {ours}, all, true},
      {"not its metadata", {}, {}, {metadata}, all, true},
      {"not its namespaces", {}, {}, {elsewhere}, all, true},
  }));
  CAPTURE(row.name);
  Rig rig;
  ConfigMap labelled = a_map("labelled");
  labelled.metadata.labels["ours"] = "yes";
  for (const ConfigMap& map : {labelled, a_map("plain"), a_map("far", "1", "other")})
    rig.server.put(map);

  const Journal seen;
  Manager manager = rig.manager();
  auto other = manager.control_keys("other");
  for (const Watch& watch : row.others) other.reads<ConfigMap>(watch);
  other.reconcile([](Key, Context) -> Task<Result<Next>> { co_return Next::idle(); });
  for (const Watch& watch : row.shared) manager.watch<ConfigMap>(watch);
  auto reader = manager.control_keys("reader");
  for (const Watch& watch : row.own) reader.reads<ConfigMap>(watch);
  const Controller reading = reader.reconcile([&](Key, Context ctx) -> Task<Result<Next>> {
    seen.add(co_await look(std::move(ctx)));
    co_return Next::idle();
  });
  const auto managing = rig.runner.start(manager.run());
  reading.wake({"", "once"});
  REQUIRE(seen.reaches("|"));
  CHECK(seen.lines() == Lines{row.sees});
  CHECK(rig.server.count({.verb = "list"}) == (row.asks_server ? 2 : 0));
  CHECK(rig.log.count("asking the server") == (row.asks_server ? 1 : 0));
}

TEST_CASE("a list by a field takes the watch that declares it", "[reads]") {
  Rig rig;
  rig.server.put(a_map("a", "x"));
  rig.server.put(a_map("b", "y"));
  const Journal seen;
  Manager manager = rig.manager();
  manager.watch<ConfigMap>({.indexes = {"/data/value"}});
  manager.control<ConfigMap>("maps", metadata)
      .reconcile([&](Key, Context ctx) -> Task<Result<Next>> {
        const Query query{.field = FieldMatch{"/data/value", "y"}};
        seen.add(must(co_await ctx.list<ConfigMap>(query)).at(0)->metadata.name);
        co_return Next::idle();
      });
  const auto managing = rig.runner.start(manager.run());
  CHECK(seen.reaches("b", 2));
}

TEST_CASE("an object that does not decode gets a Warning, and spoils no list", "[reads]") {
  Rig rig;
  rig.server.put(json(R"({"apiVersion":"v1","kind":"ConfigMap","data":{"a":1},
                          "metadata":{"name":"bad","namespace":"default"}})"));
  rig.server.put(a_map("good"));
  const Journal sizes;
  Manager manager = rig.manager();
  const auto maps = manager.watch<ConfigMap>();
  manager.control<ConfigMap>("maps").reconcile(
      [&](Ref<ConfigMap>, Context ctx) -> Task<Result<Next>> {
        sizes.add(std::to_string(must(co_await ctx.list<ConfigMap>()).size()));
        co_return Next::idle();
      });
  const auto managing = rig.runner.start(manager.run());
  CHECK(sizes.reaches("1"));
  REQUIRE(eventually([&] { return rig.server.count({"create", "events"}) > 0; }));
  const Json event = json(rig.server.requests({"create", "events"}).at(0).body);
  CHECK((string_at(event, "/type") == "Warning" && string_at(event, "/regarding/name") == "bad"));
  for (int twice = 0; twice < 2; ++twice) CHECK(must(maps.list()).size() == 1);
  CHECK(rig.log.count("leaving out of a list") == 1);
}

}  // namespace
}  // namespace keelson::test::read_rule
