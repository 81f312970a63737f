#include <keelson/metrics.hpp>

#include <thread>
#include "support/check.hpp"

namespace keelson::test::metering {

double sample(const std::string& text, const std::string& series) {
  const auto at = text.find('\n' + series + ' ');
  REQUIRE(at != std::string::npos);
  return std::stod(text.substr(at + series.size() + 2));
}

TEST_CASE("series render in Prometheus's text format", "[metrics]") {
  const Metrics metrics;
  metrics.counter("runs_total", "Runs.", {{"loop", "a"}}).add();
  metrics.counter("runs_total", "Runs.", {{"loop", "a"}}).add(2);
  (void)metrics.counter("runs_total", "Runs.", {{"loop", "b"}});
  const Gauge depth = metrics.gauge("depth", "Depth.");
  depth.set(5);
  depth.add(-2);
  metrics.histogram("took_seconds", "Time.", {1, 10}).observe(4);

  const std::string text = metrics.render();
  CHECK(sample(text, R"(runs_total{loop="a"})") == 3);
  CHECK(sample(text, R"(runs_total{loop="b"})") == 0);
  CHECK(sample(text, "depth") == 3);
  CHECK(sample(text, R"(took_seconds_bucket{le="1"})") == 0);
  CHECK(sample(text, R"(took_seconds_bucket{le="10"})") == 1);
  CHECK(sample(text, "process_cpu_seconds_total") > 0);
  CHECK(sample(text, "process_resident_memory_bytes") > 1e6);
  CHECK_FALSE(contains(Metrics{}.render(), "runs_total"));
}

TEST_CASE("no label or help text can break a scrape", "[metrics]") {
  const Metrics metrics;
  metrics.gauge("odd", "two\nlines", {{"name", "a\"\n\xff"}}).set(1);
  CHECK(contains(metrics.render(), "# HELP odd two\\\\nlines\n"));
  CHECK(sample(metrics.render(), R"(odd{name="a\"\\n\\xff"})") == 1);
}

TEST_CASE("a series outlives its registry's handle, and a blank one does nothing", "[metrics]") {
  const Counter kept = Metrics{}.counter("kept_total", "Kept.");
  kept.add();
  CHECK(kept.value() == 1);
  const Counter blank;
  blank.add();
  CHECK(blank.value() == 0);
}

TEST_CASE("a refresh runs before each render while its token is held", "[metrics]") {
  const Metrics metrics;
  auto token = metrics.before_render([&] { metrics.gauge("renders", "Renders.").add(1); });
  CHECK(sample(metrics.render(), "renders") == 1);
  CHECK(sample(metrics.render(), "renders") == 2);
  token.reset();
  CHECK(sample(metrics.render(), "renders") == 2);
}

TEST_CASE("dropping the token waits for a refresh that is under way", "[metrics]") {
  const Metrics metrics;
  std::atomic<bool> began = false;
  std::atomic<bool> ended = false;
  auto token = metrics.before_render([&] {
    began = true;
    began.notify_one();
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    ended = true;
  });
  const std::jthread scraper{[&] { (void)metrics.render(); }};
  began.wait(false);
  token.reset();
  CHECK(ended);
}

}  // namespace keelson::test::metering
