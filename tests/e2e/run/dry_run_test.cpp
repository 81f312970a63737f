#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>
#include <keelson/text.hpp>

#include "fixture.hpp"

namespace keelson::test::run {

TEST_CASE("--dry-run logs diffs, changes nothing and takes no Lease", "[dry-run]") {
  cluster().apply(certificate_request("rehearsed"));
  const Json before = cluster().get({"csr", "rehearsed"});
  const Keelson keelson{approver(
      "rehearsal",
      {"--dry-run", "--kubeconfig", cluster().kubeconfig_for("rehearser", {"system:masters"})})};
  REQUIRE(eventually([&] {
    std::istringstream lines{keelson.process.err()};
    for (std::string line; std::getline(lines, line);) {
      if (contains(line, "rehearsed") && contains(line, "diff=") && contains(line, "Approved"))
        return true;
    }
    return false;
  }));
  CHECK(keelson.actors().at("dryRun") == true);
  CHECK(keelson.process.terminate().code == 0);

  CHECK(cluster().get({"csr", "rehearsed"}) == before);
  CHECK(lease("rehearsal").is_null());
  int rehearsals = 0;
  for (const auto& entry : cluster().audit_log()) {
    if (entry.user != "rehearser") continue;
    CAPTURE(entry.uri);
    CHECK(entry.resource != "leases");
    if (!entry.is_write() || entry.resource == "subjectaccessreviews") continue;
    CHECK(contains(entry.uri, "dryRun=All"));
    ++rehearsals;
  }
  CHECK(rehearsals > 0);
}

TEST_CASE("a dry run hides Secret data, and records no Event", "[dry-run]") {
  cluster().kubectl({"create", "namespace", "hidden"});
  cluster().kubectl(
      {"create", "secret", "generic", "db", "-n", "hidden", "--from-literal=pass=old-word"});
  const Json before = cluster().get({"secret", "db", "-n", "hidden"});

  const testkit::Runner runner;
  std::string logged;
  std::atomic<bool> written = false;
  const Logger log{[&](const LogRecord& record) {
                     for (const auto& field : record.fields) logged += field.value + '\n';
                   },
                   LogLevel::debug};
  Manager manager{cluster().config(), {.namespaces = {"hidden"}, .dry_run = true, .log = log}};
  manager.control<Secret>("rotate").reconcile(
      [&](Ref<Secret> secret, Context ctx) -> Task<Result<Next>> {
        ctx.event(*secret, EventType::normal, "Rotated", "it has a new password");
        const auto patched = co_await ctx.client().patch<Secret>(
            secret->metadata.key(), Patch::merge(json(R"({"stringData":{"pass":"new-word"}})")));
        written = patched.has_value();
        co_return Next::idle();
      });
  const auto running = runner.start(manager.run());
  REQUIRE(eventually([&] { return written.load(); }));
  manager.stop();
  must(running.join());

  CAPTURE(logged);
  CHECK(contains(logged, "/data/pass"));
  for (const char* word : {"old-word", "new-word"}) {
    CHECK_FALSE(contains(logged, word));
    CHECK_FALSE(contains(logged, encode_base64(word)));
  }
  CHECK(cluster().get({"secret", "db", "-n", "hidden"}) == before);
  CHECK(cluster().get({"events", "-n", "hidden"}).at("items") == JsonArray{});
}

}  // namespace keelson::test::run
