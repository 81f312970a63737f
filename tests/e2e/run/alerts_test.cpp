#include <keelson/text.hpp>

#include <re2/re2.h>

#include "fixture.hpp"

namespace keelson::test::run {

TEST_CASE("the shipped alerts read only series that exist", "[alerts]") {
  const Keelson keelson{approver(
      "alerting",
      {"--set", "election.shards=2", "--controllers=certificate-signer",
       "--set=loops.certificate-signer.ca_cert=" + cluster().ca_certificate_file().string(),
       "--set=loops.certificate-signer.ca_key=" + cluster().ca_key_file().string()})};
  REQUIRE(keelson.is_ready());
  const std::string metrics = keelson.get("/metrics").body;
  const std::string rules = must(read_text_file(source_root() / "deploy/alerts.yaml"));

  const RE2 selector{R"((\w+)\{job=)"};
  re2::StringPiece unread{rules};
  std::size_t found = 0;
  for (std::string series; RE2::FindAndConsume(&unread, selector, &series); ++found) {
    CAPTURE(series);
    // Prometheus makes `up` itself. The other appears under pressure, as the manager's tests show.
    CHECK((series == "up" || series == "keelson_memory_pressure_bytes" ||
           contains(metrics, '\n' + series + '{')));
  }
  CHECK(found > 1);
}

TEST_CASE("the shipped alerts fire on lasting trouble, and not on passing trouble", "[alerts]") {
  const auto promtool = optional_program("promtool", "tools/bin");
  if (!promtool) return;
  const auto tested = testkit::run_command(
      {.args = {*promtool, "test", "rules", source_root() / "tests/e2e/run/alerts_test.yaml"}});
  CAPTURE(tested);
  CHECK(tested.code == 0);
}

}  // namespace keelson::test::run
