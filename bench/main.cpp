#include <fmt/format.h>
#include <keelson/version.hpp>

#include <CLI/CLI.hpp>

#include <iostream>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"
#include "bench/scenarios/replica.hpp"
#include "bench/scenarios/run.hpp"
#include "bench/server/protocol.hpp"
#include "bench/suite/figures.hpp"
#include "bench/suite/suite.hpp"

namespace keelson::bench {
namespace {

constexpr const char* scenario_footer = R"(Scenarios:
  sync     list the Pods and reconcile each once
  events   then a stream of changes, each through to a reconcile
  patch    the same, and each reconcile decodes the Pod and sends one patch
  apply    the same, and each reconcile applies a ConfigMap that the Pod owns
  relist   change every Pod, then lose the watch and list them again
  csr      the keelson program approves and signs kubelets' certificate requests
  actors   messages between bare actors; then a quiet loop beside a flooded one
  shards   replicas that divide the namespaces: memory, other shards' events, and a handover

Load comes all at once, for the top rate and its CPU; then evenly paced, for latency, which counts
from when each event was due. The figures are for the controller's process alone. The server is a
simulated one over TLS, unless --kubeconfig names a cluster; no other kubeconfig is ever read.

`keelson-bench suite` measures every target, some beside kube-controller-manager.

Examples:
  keelson-bench sync --count 150000 --distinct
  kubectl get pods -A -o json >pods.json && keelson-bench sync --pods-from pods.json
  keelson-bench events --rate 20000 --json
  keelson-bench csr --count 500 --kubeconfig staging.kubeconfig)";

constexpr const char* suite_footer = R"(Parts:
  compare    these three, beside kube-controller-manager on a throwaway control plane
    pods       memory and CPU to cache Pods and follow their changes
    idle       that memory after five minutes
    csr        approving and signing, and idle memory
  targets    these, which run scenarios
    events  patch  relist  scale  distinct  actors
  all        the default, which takes about ten minutes
  none       only print and draw what --out holds

Examples:
  keelson-bench suite --out results
  keelson-bench suite csr events --runs 5 --out results)";

/// Refuses what is not a number too, which CLI::Range alone lets through as "nan".
template <class T>
CLI::Option* add_number(CLI::App& app, const char* name, T& value, const char* help, double low,
                        double high) {
  const std::string range = fmt::format("{} to {}", low, high);
  const CLI::Validator within{[=](const std::string& text) {
                                double number = 0;
                                const bool fits = CLI::detail::lexical_cast(text, number) &&
                                                  number >= low && number <= high;
                                return fits ? "" : "it must be a number from " + range;
                              },
                              ""};
  CLI::Option* option = app.add_option(name, value, help)->check(within)->type_name("N");
  return value > 0 ? option->capture_default_str() : option;
}

void add_pod_sources(CLI::App& app, bool& distinct, std::string& path) {
  CLI::Option* generated =
      app.add_flag("--distinct", distinct, "Pods that all differ in images, labels and more");
  app.add_option("--pods-from", path, "Pods like those of these manifests, or of this list of Pods")
      ->check(CLI::ExistingPath)
      ->excludes(generated);
}

void describe_load(CLI::App& app, Options& options) {
  add_number(app, "--count", options.count, "How many Pods (10000), or requests (1000)", 1, 1e7);
  add_number(app, "--workloads", options.workloads, "How many Deployments they are of", 1, 1e7);
  add_number(app, "--namespaces", options.namespaces,
             "How many those are spread over (for shards, 1000)", 1, 1e6);
  add_pod_sources(app, options.distinct, options.pods_from);
  add_number(app, "--events", options.events,
             "Changes at the top rate (200000; for patch, apply and relist, --count), or messages",
             1, 1e8);
  add_number(app, "--rate", options.rate, "Events a second when paced (half the top rate)", 1, 1e7);
  add_number(app, "--seconds", options.seconds, "How long that lasts; 0 leaves it out", 0, 600);
  add_number(app, "--changed", options.changed, "The share of Pods that a relist finds changed", 0,
             1);
  add_number(app, "--concurrency", options.concurrency,
             "Reconciles at once, or actors (16; for csr, as shipped)", 1, 1000);
  add_number(app, "--threads", options.threads, "Threads for the controller (1, as shipped)", 1,
             256);
  add_number(app, "--server-latency", options.server_latency_ms, "Milliseconds before each answer",
             0, 10'000);
  app.add_flag("--read-spec", options.read_spec, "Decode the Pod in every reconcile");
  app.add_flag("--no-protobuf", options.no_protobuf, "Ask for JSON, as a custom resource must");
  app.add_flag("--paged", options.paged, "List in pages rather than as a stream");

  CLI::Option* cluster =
      app.add_option("--kubeconfig", options.kubeconfig, "Run csr on this cluster, and clean up")
          ->check(CLI::ExistingFile);
  app.add_option("--context", options.context, "The context in that file")->needs(cluster);
  app.add_flag("--deployed", options.deployed, "Start no loops: drive those that run there")
      ->needs(cluster);
}

/// Adds what both commands take. Returns an exit code if there is nothing more to do.
std::optional<int> parse(CLI::App& app, const char* footer, bool& as_json, int argc, char** argv) {
  app.footer(footer);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // It would strip the indentation.
#endif
  app.set_version_flag("--version", "keelson-bench " + std::string{version()});
  app.add_flag("--json", as_json, "Print JSON rather than a table");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

template <class Outcome>
int print(const Outcome& outcome, bool as_json) {
  std::cout << (as_json ? to_text(to_json(outcome)) + '\n' : as_table(outcome)) << std::flush;
  if (!std::cout) throw Failure{"cannot write the results"};
  return 0;
}

int scenario_command(int argc, char** argv) {
  CLI::App app{"Measures a keelson controller under load.", "keelson-bench"};
  std::string scenario;
  app.add_option("SCENARIO", scenario)
      ->required()
      ->check(
          CLI::IsMember({"sync", "events", "patch", "apply", "relist", "csr", "actors", "shards"}));
  Options options;
  describe_load(app, options);
  bool as_json = false;
  if (const auto code = parse(app, scenario_footer, as_json, argc, argv)) return *code;
  options.scenario = or_throw(from_json<Scenario>(Json(scenario)));
  return print(run_scenario(or_throw(completed(options))), as_json);
}

int suite_command(int argc, char** argv) {
  CLI::App app{"Measures keelson against each of its targets.", "keelson-bench suite"};
  std::vector<std::string> parts{"all"};
  app.add_option("PART", parts, "What to measure");
  Plan plan;
  add_number(app, "--runs", plan.runs, "Of each measurement, for a median", 1, 100);
  add_number(app, "--shrink", plan.shrink, "Divide every size and wait by this", 1, 10'000);
  add_pod_sources(app, plan.distinct, plan.pods_from);
  std::string folder;
  app.add_option("--out", folder, "A folder for results.json and chart.svg; other parts are kept")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  bool as_json = false;
  if (const auto code = parse(app, suite_footer, as_json, argc, argv)) return *code;
  plan.parts = or_throw(parts_named(parts));
  return print(run_suite(plan, folder), as_json);
}

int run_program(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == serve_argument) return serve();
  if (first == replica_argument) return run_replica();
  catch_interruptions();
  return first == "suite" ? suite_command(argc - 1, argv + 1) : scenario_command(argc, argv);
}

}  // namespace
}  // namespace keelson::bench

int main(int argc, char** argv) {
  namespace bench = keelson::bench;
  try {
    return bench::run_program(argc, argv);
  } catch (const bench::Interrupted& interrupted) {
    bench::note("interrupted");
    return 128 + interrupted.signal;
  } catch (const bench::Failure& failure) {
    return keelson::exit_with(failure.error());
  } catch (const std::exception& failure) {
    return keelson::exit_with({keelson::Errc::failed, failure.what()});
  }
}
