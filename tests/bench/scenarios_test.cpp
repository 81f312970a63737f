#include <keelson/testkit/temp_dir.hpp>

#include <csignal>

#include "program.hpp"

namespace keelson::test {

TEST_CASE("sync reconciles each Pod once", "[scenarios]") {
  const std::string how = GENERATE("--read-spec", "--paged", "--distinct", "--no-protobuf");
  CHECK(printed_by({"sync", "--count", "600", how}).sync.value().reconciles == 600U);
}

TEST_CASE("events accounts for every event, and measures the floor", "[scenarios]") {
  const auto report = printed_by({"events", "--count", "600", "--events", "2000", "--rate", "4000",
                                  "--seconds", "0.25", "--threads", "2"});
  CHECK(report.top_rate.value().operations == 2000);
  CHECK(report.paced.value().operations == 1000);
  CHECK(report.paced.value().latency.value().p50_ms > 0);
  CHECK(report.floor.value().bytes_per_event > 6000);
  CHECK(report.top_rate_floors.value() > 0);
}

TEST_CASE("patch reconciles and writes once for each change", "[scenarios]") {
  const auto report = printed_by(
      {"patch", "--count", "600", "--rate", "2000", "--seconds", "0.1", "--server-latency", "1"});
  CHECK(report.top_rate.value().operations == 600);
  CHECK(report.top_rate.value().reconciles == 600U);
  CHECK(report.paced.value().operations == 200);
}

TEST_CASE("apply writes once for each change, and finds its echo idle", "[scenarios]") {
  const auto report = printed_by({"apply", "--count", "200", "--seconds", "0"});
  CHECK(report.top_rate.value().operations == 200);
  CHECK(report.top_rate.value().reconciles == 400U);
}

TEST_CASE("Pods are made from public projects' templates", "[scenarios]") {
  const auto folder = upstream_data("workloads");
  if (!folder) return;
  const auto report = printed_by(
      {"patch", "--count", "3000", "--events", "300", "--seconds", "0", "--pods-from", *folder});
  CHECK(report.sync.value().reconciles == 3000U);
}

TEST_CASE("a relist reconciles only the Pods that changed", "[scenarios]") {
  const auto tenth = printed_by({"relist", "--count", "600"});
  CHECK(tenth.top_rate.value().reconciles == 600U);
  CHECK(tenth.relist.value().reconciles == 60U);
  CHECK(tenth.peak_rss_bytes >= tenth.rss_bytes_at_start);

  const auto all = printed_by({"relist", "--count", "600", "--changed", "1", "--paged"});
  CHECK(all.relist.value().reconciles == 600U);
}

TEST_CASE("shards divides the Pods among replicas, and times a handover", "[scenarios]") {
  const auto report = printed_by({"shards", "--count", "2400", "--namespaces", "24", "--workloads",
                                  "24", "--events", "1000", "--seconds", "0.2"});
  CHECK(report.replica_alone.value().pods == 2400);
  CHECK(report.replica_of_four.value().pods == 600);
  CHECK(report.top_rate.value().operations == 1000);
  CHECK(report.paced.value().operations > 0);
  CHECK(report.handover.value().seconds > 0);
}

TEST_CASE("csr has the keelson program sign every request", "[scenarios]") {
  const auto report = printed_by({"csr", "--count", "20", "--rate", "100", "--seconds", "0.1",
                                  "--concurrency", "4", "--threads", "2"});
  CHECK(report.top_rate.value().operations == 20);
  CHECK(report.top_rate.value().cpu_us_per_operation.value() > 0);
  CHECK(report.paced.value().operations == 10);
  CHECK(report.signed_by_others == 0);
}

TEST_CASE("actors passes every message, and serves the quiet loop in a flood", "[scenarios]") {
  const auto report = printed_by({"actors", "--count", "200", "--events", "32000", "--seconds",
                                  "0.125", "--rate", "400", "--threads", "2"});
  CHECK(report.messages.value().operations == 32000);
  CHECK(report.quiet_alone.value().operations == 50);
  CHECK(report.quiet_in_flood.value().operations == 50);
}

TEST_CASE("the load generator prints a table, and progress apart", "[scenarios]") {
  const testkit::Exit exit = run_bench({"sync", "--count", "1"});
  CHECK(contains(exit.out, "\n| sync  | 1          | 1          |"));
  CHECK(exit.err.starts_with("listing 1 Pods\n"));
}

TEST_CASE("an interrupted scenario prints no figures", "[scenarios]") {
  const testkit::Process running{bench_command(
      {"events", "--count", "10", "--events", "10", "--rate", "1", "--seconds", "600"})};
  REQUIRE(testkit::eventually([&] { return contains(running.err(), "events a second"); }));
  running.signal(SIGINT);
  const testkit::Exit exit = running.wait();
  CHECK(exit.code == 128 + SIGINT);
  CHECK(exit.out.empty());
}

TEST_CASE("the load generator refuses bad usage", "[scenarios]") {
  const testkit::TempDir folder;
  const std::string file = folder.write("kubeconfig", "clusters: 7");
  const std::vector<std::pair<std::vector<std::string>, std::string>> rows{
      {{"nothing"}, "nothing not in"},
      {{"sync", "--count", "0"}, "--count: it must be a number from 1 to"},
      {{"events", "--rate", "-1"}, "--rate: it must be"},
      {{"events", "--seconds", "nan"}, "--seconds: it must be"},
      {{"csr", "--deployed"}, "requires --kubeconfig"},
      {{"csr", "--kubeconfig", ""}, "--kubeconfig"},
      {{"csr", "--kubeconfig", file}, file},
      {{"csr", "--kubeconfig", file, "--server-latency", "1"}, "for the simulated server"},
      {{"csr", "--kubeconfig", file, "--count", "10001"}, "at most 10000"},
      {{"events", "--kubeconfig", file}, "--kubeconfig is for csr"},
      {{"suite", "everything"}, "there is no part \"everything\""},
      {{"suite", "none", "--out", file}, file}};
  for (const auto& [args, complaint] : rows) {
    const testkit::Exit exit = run_bench(args);
    INFO(exit);
    CHECK(exit.code == 2);
    CHECK(contains(exit.err, complaint));
  }
}

}  // namespace keelson::test
