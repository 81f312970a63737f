#include <keelson/testkit/process.hpp>

#include "bench/pods.hpp"
#include "bench/report.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test {
namespace {

testkit::Exit run_bench(std::vector<std::string> args) {
  args.insert(args.begin(), keelson_program().parent_path() / "keelson-bench");
  return testkit::run_command({.args = std::move(args)});
}

bench::Report report_of(std::vector<std::string> args) {
  args.insert(args.end(), {"--count", "600", "--json"});
  const testkit::Exit exit = run_bench(std::move(args));
  INFO(exit);
  REQUIRE(exit.code == 0);
  return must(from_text<bench::Report>(exit.out));
}

}  // namespace

TEST_CASE("Pods are varied as a cluster's are", "[scenarios]") {
  std::map<std::string, std::set<std::string>> seen;
  for (std::size_t index = 0; index < 1000; ++index) {
    const Json pod = json(bench::pod_text(index, 200));
    for (const char* field :
         {"/metadata/name", "/metadata/uid", "/status/podIP",
          "/status/containerStatuses/0/containerID", "/spec/containers/0/image"}) {
      seen[field].emplace(string_at(pod, field));
    }
  }
  for (const auto& [field, values] : seen) {
    CHECK(values.size() == (field.ends_with("image") ? 200 : 1000));
  }
}

TEST_CASE("sync reconciles each Pod once, from a stream or from pages", "[scenarios]") {
  CHECK(report_of({"sync"}).sync.reconciles == 600);
  CHECK(report_of({"sync", "--paged"}).sync.reconciles == 600);
}

TEST_CASE("events accounts for every event", "[scenarios]") {
  const auto report = report_of({"events", "--events", "2000", "--rate", "4000", "--threads", "2"});
  CHECK(report.top_rate.value().operations == 2000);
  CHECK(report.paced.value().operations == 2000);
}

TEST_CASE("patch writes once for each change", "[scenarios]") {
  const auto report = report_of({"patch", "--rate", "2000", "--server-latency", "1"});
  CHECK(report.top_rate.value().operations == 600);
  CHECK(report.top_rate.value().reconciles == 1200);
}

TEST_CASE("the load generator prints a table, and refuses bad usage", "[scenarios]") {
  CHECK(contains(run_bench({"sync", "--count", "1"}).out, "\nsync               1           1"));
  CHECK(run_bench({"nothing"}).code == 2);
  CHECK(run_bench({"sync", "--count", "0"}).code == 2);
  CHECK(run_bench({"events", "--rate", "-1"}).code == 2);
}

}  // namespace keelson::test
