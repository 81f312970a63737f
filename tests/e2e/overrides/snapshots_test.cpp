#include <keelson/owner.hpp>
#include "e2e/overrides/fleet.hpp"

#include <random>
#include <thread>

namespace keelson::test::fleet {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("override histories", "[overrides]") {
  const Definitions definitions = GENERATE(Definitions::own, Definitions::upstream);
  if (!install_fleet(definitions)) return;
  CAPTURE(definitions);
  Running keelson{both_loops};
  const std::string ns = api().new_namespace();
  const Override r{{ns, "r"}};

  SECTION("a new override gets the finalizer and an owned snapshot, and is not rewritten") {
    for (const Override& each : {r, Override{{"", ns}}}) {
      const Object made = each.create("a");
      each.reaches("0:a*");
      const Object live = each.live();
      CHECK(must(live.metadata()).finalizers == Names{cleanup_finalizer});
      CHECK(must(live.metadata()).generation == 1);
      CHECK(live.json.at("spec") == made.json.at("spec"));
      const Object snapshot{api().get(each.snapshots, each.snapshot(0))};
      CHECK(must(snapshot.metadata()).owner_references == std::vector{controller_reference(made)});
      CHECK(snapshot.json.at_pointer("/spec/overrideSpec") == made.json.at("spec"));
    }
  }

  SECTION("Fleet's hashes come out of the server's round trip") {
    const auto file = upstream_data("fleet/hash-vectors.json");
    if (!file) return;
    const Json vectors = json(must(read_text_file(*file)));
    for (const Json& vector : vectors.as_array()) {
      const std::string name = ns + "-" + std::string{string_at(vector, "/name")};
      const Override each{{vector.at("kind") == "ResourceOverride" ? ns : "", name}};
      const Object made = each.create_with(vector.at("spec"));
      const Json snapshot = api().await(each.snapshots, each.snapshot(0));
      CAPTURE(name);
      CHECK(string_at(snapshot, "/spec/overrideHash") == encode_base64(string_at(vector, "/hash")));
      CHECK(snapshot.at_pointer("/spec/overrideSpec") == made.json.at("spec"));
    }
  }

  SECTION("going back to an earlier spec is a new snapshot, and two are never latest") {
    Witness witness;
    r.create("a");
    r.reaches("0:a*");
    r.step("b");
    r.step("a");
    CHECK(r.summary() == "0:a 1:b 2:a*");
    CHECK(witness.most_latest(r) == 1);
  }

  SECTION("ten are kept, by a restart too, unless the limit is lowered") {
    Witness witness;
    r.create("a");
    r.reaches("0:a*");
    for (const char letter : std::string{"bcdefghijkl"}) r.step({letter});
    CHECK(keelson.writes_on_restart() == no_writes);
    CHECK(r.summary() == "2:c 3:d 4:e 5:f 6:g 7:h 8:i 9:j 10:k 11:l*");
    CHECK(witness.most_snapshots(r) == 10);
    keelson.stop();
    const Running lower{both_loops, {"loops.resource-override.history_limit=2"}};
    CHECK(eventually([&] { return r.summary() == "10:k 11:l*"; }));
    lower.settle();
  }

  SECTION("a history that Fleet wrote is taken over, and labels edited, with no write") {
    keelson.settle();
    keelson.stop();
    const Object made = r.create_with(r.spec("b"), {cleanup_finalizer});
    const std::string go_form =
        R"({"resourceSelectors":[{"group":"","version":"v1","kind":"Namespace","name":"shop"}],)"
        R"("policy":{"overrideRules":[{"clusterSelector":{"clusterSelectorTerms":[)"
        R"({"labelSelector":{}}]},"overrideType":"JSONPatch","jsonPatchOverrides":[)"
        R"({"op":"add","path":"/a","value":"b"}]}]}})";
    const std::string digest =
        testkit::run_command({.args = {"sha256sum"}, .input = go_form}).out.substr(0, 64);
    api().create(make_snapshot(ref_of(made), r.spec("a"), encode_base64("older"), 6).json);
    r.label(6, latest_label, "false");
    api().create(make_snapshot(ref_of(made), json(go_form), encode_base64(digest), 7).json);
    const std::size_t mark = Running::mark();
    keelson.start();
    api().merge(r.kind, r.key, "metadata: {labels: {team: shop}}");
    keelson.settle();
    CHECK(keelson.writes_since(mark) == no_writes);
    r.step("c");
    CHECK(r.summary() == "6:a 7:b 8:c*");
  }

  SECTION("a crash between demoting and creating is mended either way") {
    const Override back{{ns, "back"}};
    for (const Override& each : {r, back}) each.create("a");
    for (const Override& each : {r, back}) each.reaches("0:a*");
    keelson.crash();
    for (const Override& each : {r, back}) each.edit("b");
    for (const Override& each : {r, back}) each.label(0, latest_label, "false");
    back.edit("a");
    keelson.start();
    r.reaches("0:a 1:b*");
    back.reaches("0:a*");
  }

  SECTION("namesakes have separate histories") {
    const Override here{{ns, ns}};
    const Override there{{api().new_namespace(), ns}};
    const Override everywhere{{"", ns}};
    for (const Override& each : {here, there, everywhere}) each.create("a");
    for (const Override& each : {here, there, everywhere}) each.reaches("0:a*");
    there.step("b");
    api().remove(here.kind, here.key);
    REQUIRE(eventually([&] { return here.live().json.is_null(); }));
    CHECK(here.summary().empty());
    CHECK(everywhere.summary() == "0:a*");
    api().remove(everywhere.kind, everywhere.key);
    REQUIRE(eventually([&] { return everywhere.live().json.is_null(); }));
    CHECK(everywhere.summary().empty());
    CHECK(there.summary() == "0:a 1:b*");
  }

  SECTION("deletion takes the snapshots and only our finalizer") {
    r.create_with(r.spec("a"), {"example.com/other"});
    r.reaches("0:a*");
    api().remove(r.kind, r.key);
    CHECK(eventually(
        [&] { return must(r.live().metadata()).finalizers == Names{"example.com/other"}; }));
    r.edit("b");
    keelson.settle();
    CHECK(r.summary().empty());
  }

  SECTION("what is lost or stray is repaired") {
    r.create("a");
    r.reaches("0:a*");
    r.step("b");
    const auto mended = [&] { r.reaches("0:a 1:b*"); };
    api().remove(r.snapshots, r.snapshot(1));
    mended();
    r.label(1, latest_label, nullptr);
    mended();
    r.label(0, latest_label, "true");
    mended();
    for (const int index : {0, 1}) {
      r.label(index, parent_label, nullptr);
      mended();
    }
    api().merge(r.kind, r.key, "metadata: {finalizers: []}");
    CHECK(eventually([&] { return !must(r.live().metadata()).finalizers.empty(); }));
  }

  SECTION("a bad index is reported once, before any write, and waits for a change") {
    const Object made = r.create("a");
    r.reaches("0:a*");
    keelson.settle();
    keelson.stop();
    r.label(0, index_label, "junk");
    r.edit("b");
    keelson.start();
    REQUIRE(eventually([&] { return !api().warnings(made).empty(); }));
    CHECK(keelson.parked());
    CHECK(keelson.writes_on_restart() == no_writes);
    CHECK(r.summary() == "junk:a*");
    REQUIRE(api().warnings(made).size() == 1);
    CHECK(contains(api().warnings(made)[0], "r-0"));
    r.label(0, index_label, "0");
    r.reaches("0:a 1:b*");
  }

  SECTION("a name too long for a label gets no finalizer, and loses one on deletion") {
    const Override fresh{{"", ns + std::string(240, 'a')}};
    const Override inherited{{ns, std::string(64, 'b')}};
    const Object made = fresh.create("a");
    inherited.create_with(inherited.spec("a"), {cleanup_finalizer});
    REQUIRE(eventually([&] { return !api().warnings(made).empty(); }));
    CHECK(contains(api().warnings(made)[0], "63"));
    CHECK(must(fresh.live().metadata()).finalizers.empty());
    for (const Override& each : {fresh, inherited}) api().remove(each.kind, each.key);
    CHECK(eventually([&] { return inherited.live().json.is_null(); }));
  }

  SECTION("a stranger that holds the next name is reported and left, and so is the latest") {
    const Object made = r.create("a");
    r.reaches("0:a*");
    Object stranger = make_snapshot(ref_of(made), r.spec("x"), "eA==", 1);
    stranger.json.at("metadata") = to_json(ObjectMeta{.name = "r-1", .ns = ns});
    stranger = api().create(stranger.json);
    keelson.settle();
    r.edit("b");
    REQUIRE(eventually([&] { return !api().warnings(made).empty(); }));
    CHECK(keelson.parked());
    CHECK(api().get(r.snapshots, r.snapshot(1)) == stranger.json);
    CHECK(r.summary() == "0:a*");
    api().remove(r.snapshots, r.snapshot(1));
    r.reaches("0:a 1:b*");
  }

  SECTION("a refusal that can pass is retried with no further change") {
    const Object made = r.create("a");
    r.reaches("0:a*");
    keelson.settle();
    keelson.installed.revoke();
    r.edit("b");
    CHECK(eventually([&] { return keelson.total("errors") >= 3; }));
    keelson.installed.apply();
    r.reaches("0:a 1:b*");
    CHECK(api().warnings(made).empty());
  }

  SECTION("200 changes with kills at random moments leave every history whole") {
    Witness witness;
    const std::vector<Override> all{r, Override{{ns, "s"}}, Override{{"", ns}}};
    std::vector<std::string> last(all.size(), "0");
    for (const Override& each : all) each.create("0");
    std::mt19937 random{23};
    for (int change = 1; change <= 200; ++change) {
      const std::size_t which = random() % all.size();
      all[which].edit(last[which] = std::to_string(change));
      // Not a wait for anything: it spreads the kills over the steps of a pass.
      std::this_thread::sleep_for(std::chrono::microseconds{random() % 25'000});
      if (change % 10 != 0) continue;
      keelson.crash();
      keelson.start();
    }
    for (std::size_t which = 0; which < all.size(); ++which) {
      all[which].reaches(":" + last[which] + "*");
      const auto history = all[which].history();
      CAPTURE(all[which].summary());
      CHECK(witness.most_latest(all[which]) == 1);
      CHECK(witness.most_snapshots(all[which]) <= 10);
      std::optional<std::pair<std::int64_t, int>> previous;
      for (const Object& each : history) {
        const Json& spec = each.json.at_pointer("/spec/overrideSpec");
        const auto index = parse_index(must(each.metadata()).labels.at(index_label)).value();
        const int value = std::stoi(
            std::string{string_at(spec, "/policy/overrideRules/0/jsonPatchOverrides/0/value")});
        CHECK(string_at(each.json, "/spec/overrideHash") == stored_hash(all[which].scope, spec));
        // No gap, and no spec twice or out of turn.
        if (previous) CHECK((index == previous->first + 1 && value > previous->second));
        previous = {index, value};
      }
      CHECK(std::ssize(history) == std::min<std::int64_t>(10, previous.value().first + 1));
    }
    CHECK(keelson.writes_on_restart() == no_writes);
  }
}

TEST_CASE("each override loop uses every right that it has", "[overrides]") {
  REQUIRE(install_fleet(Definitions::own));
  const std::string ns = api().new_namespace();
  for (const Override& each : {Override{{ns, "r"}}, Override{{"", ns}}}) {
    const std::string loop =
        each.key.ns.empty() ? "cluster-resource-override" : "resource-override";
    const Running keelson{loop, {"runtime.namespaces=" + ns, "loops." + loop + ".history_limit=2"}};
    each.create("a");
    each.reaches("0:a*");
    each.step("b");
    each.step("c");
    api().remove(each.kind, each.key);
    const Override unnameable{{each.key.ns, ns + std::string(63, 'a')}};
    unnameable.create("a");
    keelson.installed.check_least_privilege();
    api().remove(unnameable.kind, unnameable.key);
  }
}

TEST_CASE("a restart over settled histories makes no request for each", "[overrides]") {
  REQUIRE(install_fleet(Definitions::own));
  const std::string ns = api().new_namespace();
  Running keelson{"resource-override", {"runtime.namespaces=" + ns}};
  std::vector<Override> all;
  for (int number = 0; number < 60; ++number) {
    all.emplace_back(Key{ns, "r" + std::to_string(number)}).create("a");
  }
  for (const Override& each : all) each.reaches("0:a*");
  keelson.settle();
  keelson.stop();
  const auto mark = static_cast<std::ptrdiff_t>(Running::mark());
  keelson.start();
  REQUIRE(eventually([&] { return keelson.total("reconciles") >= std::ssize(all); }));
  keelson.settle();
  const auto log = cluster().audit_log();
  CHECK(std::count_if(log.begin() + mark, log.end(), [&](const testkit::AuditEntry& entry) {
          return entry.user == keelson.installed.user();
        }) <= 15);
}

}  // namespace
}  // namespace keelson::test::fleet
