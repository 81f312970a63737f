#include "bench/scenarios/replica.hpp"

#include <keelson/kinds/core.hpp>

#include <iostream>
#include <thread>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

/// On its stdin.
struct ReplicaSetup {
  ServerAddress server;
  Options options;
  std::string election;
};
BOOST_DESCRIBE_STRUCT(ReplicaSetup, (), (server, options, election))

Task<Result<Next>> leave_alone(Ref<Entry> /*pod*/, Context /*context*/) { co_return Next::idle(); }

}  // namespace

Manager sharded_manager(const ClusterConfig& cluster, const Options& options,
                        const std::string& election) {
  return Manager{
      cluster,
      {.name = "keelson-bench",
       .election =
           ElectionOptions{.name = election, .shards = bench_shards, .shard_by = ShardBy::ns},
       .log = Logger{LogFormat::text, LogLevel::warning},
       .protobuf = !options.no_protobuf}};
}

ReplicaProcess::ReplicaProcess(const ClusterConfig& cluster, const Options& options,
                               const std::string& election)
    : process_({.args = {"/proc/self/exe", std::string{replica_argument}},
                .input = to_text(to_json(ReplicaSetup{
                    {cluster.server, cluster.certificate_authority.data}, options, election}))}) {}

ReplicaProgress ReplicaProcess::progress() const {
  if (!process_.running()) throw Failure{"a replica has ended: " + process_.err()};
  std::string lines = process_.out();
  lines.erase(lines.rfind('\n') + 1);
  if (lines.empty()) return {};
  return or_throw(from_text<ReplicaProgress>(lines.substr(lines.rfind('{'))));
}

int run_replica() {
  std::string input;
  std::getline(std::cin, input);
  const auto setup = or_throw(from_text<ReplicaSetup>(input));
  Manager manager = sharded_manager(
      {.server = setup.server.url, .certificate_authority = {.data = setup.server.authority}},
      setup.options, setup.election);
  const Controller loop = manager.control<Pod, Entry>("bench").sharded().reconcile(leave_alone);
  const std::jthread reporter{[&loop, at_start = resident_bytes()](const std::stop_token& over) {
    for (; !over.stop_requested(); std::this_thread::sleep_for(Progress::interval)) {
      const ControllerStatus status = loop.status();
      const ReplicaProgress progress{at_start, status.shards.size(), status.cached_objects,
                                     status.backlog + status.mailbox};
      std::cout << to_text(to_json(progress)) << '\n' << std::flush;
    }
  }};
  return run_until_signal(manager, {.threads = setup.options.threads});
}

}  // namespace keelson::bench
