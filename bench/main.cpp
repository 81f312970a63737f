#include <keelson/version.hpp>

#include <CLI/CLI.hpp>

#include <iostream>

#include "bench/run.hpp"
#include "bench/server.hpp"

namespace keelson::bench {
namespace {

constexpr const char* help_footer = R"(Scenarios:
  sync     list the Pods and reconcile each once
  events   then a stream of changes, each through to a reconcile
  patch    the same, and each reconcile reads the spec and sends one patch

Changes come in two phases: all at once, for the top rate and its CPU; then evenly paced for up to
ten seconds, for latency, which counts from when each change was due. The figures are for the
controller's process alone. The server is another, over TLS, and needs about 12 kB a Pod.

Examples:
  keelson-bench sync --count 150000
  keelson-bench events --rate 20000 --json)";

void describe_options(CLI::App& app, Options& options) {
  const auto number = [&](const char* name, auto& value, const char* help, auto low, auto high) {
    app.add_option(name, value, help)->check(CLI::Range(low, high))->capture_default_str();
  };
  number("--count", options.count, "How many Pods", 1, 10'000'000);
  number("--workloads", options.workloads, "How many Deployments they are of", 1, 10'000'000);
  app.add_option("--events", options.events, "Changes in a phase (200000; for patch, --count)")
      ->check(CLI::Range(1, 10'000'000));
  app.add_option("--rate", options.rate, "Changes a second when paced (half the top rate)")
      ->check(CLI::Range(1, 10'000'000));
  number("--concurrency", options.concurrency, "Reconciles at once", 1, 1000);
  number("--threads", options.threads, "The controller's threads", 1, 256);
  number("--server-latency", options.server_latency_ms, "Milliseconds before each answer", 0.0,
         10'000.0);
  app.add_flag("--read-spec", options.read_spec, "Decode the Pod in every reconcile");
  app.add_flag("--paged", options.paged, "List in pages rather than as a stream");
}

int run_program(int argc, char** argv) {
  if (argc == 2 && argv[1] == serve_argument) return serve();

  CLI::App app{"Measures a keelson controller under load from a simulated API server.",
               "keelson-bench"};
  app.footer(help_footer);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // It would strip the indentation.
#endif
  app.set_version_flag("--version", "keelson-bench " + std::string{version()});
  std::string scenario;
  app.add_option("SCENARIO", scenario)
      ->required()
      ->check(CLI::IsMember({"sync", "events", "patch"}));
  Options options;
  describe_options(app, options);
  bool as_json = false;
  app.add_flag("--json", as_json, "Print JSON rather than a table");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  options.scenario = from_json<Scenario>(Json(scenario)).value();
  if (options.events == 0 && options.scenario != Scenario::sync) {
    options.events = options.scenario == Scenario::patch ? options.count : 200'000;
  }
  const Report report = run_scenario(options);
  std::cout << (as_json ? to_text(to_json(report)) + '\n' : as_table(report));
  return 0;
}

}  // namespace
}  // namespace keelson::bench

int main(int argc, char** argv) {
  try {
    return keelson::bench::run_program(argc, argv);
  } catch (const std::exception& failure) {
    return keelson::exit_with({keelson::Errc::failed, failure.what()});
  }
}
