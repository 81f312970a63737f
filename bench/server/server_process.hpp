#pragma once
#include <keelson/http.hpp>
#include <keelson/testkit/process.hpp>
#include <keelson/testkit/runner.hpp>

#include "bench/common/latency.hpp"
#include "bench/server/protocol.hpp"

namespace keelson::bench {

/// The load server in a process of its own, so that none of its cost is measured. Every call throws
/// if the server fails.
class ServerProcess {
 public:
  explicit ServerProcess(const ServerSetup& setup);

  [[nodiscard]] const ClusterConfig& cluster() const { return cluster_; }
  [[nodiscard]] Duration cpu_time() const { return bench::cpu_time(process_.pid()); }

  /// Returns once the server has taken the order, with its reply.
  std::string give(const Order& order) const;
  [[nodiscard]] Latency lateness(Lane lane) const;

 private:
  testkit::Process process_;
  testkit::Runner runner_;
  ClusterConfig cluster_;
  std::shared_ptr<Transport> orders_;
};

}  // namespace keelson::bench
