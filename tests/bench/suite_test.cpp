#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>

#include "bench/cluster/programs.hpp"
#include "bench/suite/chart.hpp"
#include "bench/suite/figures.hpp"
#include "program.hpp"
#include "support/cluster.hpp"

namespace keelson::test {
namespace {

bench::Figure figure_named(const bench::Results& results, std::string_view start) {
  for (const bench::Figure& figure : bench::figures(results)) {
    if (figure.measure.starts_with(start)) return figure;
  }
  throw std::runtime_error{"there is no such figure"};
}

bench::Results with_bursts(const std::vector<std::pair<double, double>>& runs) {
  bench::Results results;
  for (const auto& [ours, theirs] : runs) {
    results.keelson.pods.push_back({.pods = 1, .burst_cpu_us = ours});
    results.peer.pods.push_back({.pods = 1, .synced_rss_bytes = 1, .burst_cpu_us = theirs});
  }
  return results;
}

std::size_t unmeasured(const bench::Results& results) {
  return static_cast<std::size_t>(
      std::ranges::count(bench::figures(results), "not measured", &bench::Figure::verdict));
}

}  // namespace

TEST_CASE("a verdict is on the median of the runs' ratios", "[suite]") {
  const auto verdict = [](const std::vector<std::pair<double, double>>& runs) {
    return std::string{figure_named(with_bursts(runs), "CPU per Pod change, in").verdict()};
  };
  CHECK(verdict({}) == "not measured");
  CHECK(verdict({{90, 100}, {49, 300}, {10, 100}}) == "met");
  CHECK(verdict({{90, 100}, {51, 300}, {10, 100}}) == "missed");
}

TEST_CASE("a quiet loop may take twice its time alone, or 5 ms", "[suite]") {
  const auto verdict = [](double alone, double flooded) {
    const bench::Report report{.messages = bench::Measurement{},
                               .quiet_alone = {{.latency = {{.p99_ms = alone}}}},
                               .quiet_in_flood = {{.latency = {{.p99_ms = flooded}}}}};
    const bench::Results results{
        .scenarios = {{bench::Part::actors, bench::Variant::actors_one_thread, report}}};
    return std::string{figure_named(results, "p99 of a quiet loop").verdict()};
  };
  CHECK(verdict(0.1, 4.9) == "met");
  CHECK(verdict(0.1, 5.1) == "missed");
  CHECK(verdict(4, 7.9) == "met");
  CHECK(verdict(4, 8.1) == "missed");
}

TEST_CASE("the table and the chart give the ratio and what it is of", "[suite]") {
  const bench::Results results = with_bursts({{25, 100}});
  CHECK(contains(bench::as_table(results), "25.0 us against 100 us"));
  const std::string chart = bench::as_chart(results);
  CHECK(contains(chart, ">1/4.0<"));
  CHECK(contains(chart, R"(width="145.0")"));
  CHECK(contains(chart, ">25.0 &#181;s<"));
  CHECK_FALSE(contains(chart, "CSR"));
}

TEST_CASE("the suite measures every figure, and one part again without losing the rest",
          "[suite]") {
  const testkit::TempDir folder;
  const auto run = [&](const char* part, const char* runs) {
    return printed_by<bench::Results>(
        {"suite", part, "--shrink", "500", "--runs", runs, "--out", folder.path()});
  };
  // envtest's archive has no kube-controller-manager, and the suite then goes on without it.
  const bool has_peer =
      bench::find_beside(cluster().server_pid(), "kube-controller-manager").has_value();
  const bench::Results all = run("all", "1");
  CHECK(unmeasured(all) == (has_peer ? 0 : bench::comparisons(all).size()));
  CHECK(contains(must(read_text_file(folder / "chart.svg")), "CPU per approved") == has_peer);

  const bench::Results again = run("distinct", "2");
  CHECK(unmeasured(again) == unmeasured(all));
  CHECK(figure_named(again, "RSS per Pod, all different").runs.size() == 2);
  CHECK(to_json(again.peer) == to_json(all.peer));
}

}  // namespace keelson::test
