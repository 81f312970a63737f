#pragma once
#include <keelson/http.hpp>
#include <keelson/testkit/process.hpp>
#include <keelson/testkit/runner.hpp>

#include "bench/options.hpp"
#include "bench/schedule.hpp"

namespace keelson::bench {

/// The argument with which keelson-bench starts itself as the server.
inline constexpr std::string_view serve_argument = "--serve";

/// The server's process: reads `Options` from stdin, makes the Pods, prints where it listens, and
/// takes orders until it is killed.
[[nodiscard]] int serve();

/// The simulated API server in a process of its own, so that none of its cost is measured.
class ServerProcess {
 public:
  /// Returns once it holds all the Pods. Every call throws if the server fails.
  explicit ServerProcess(const Options& options);

  [[nodiscard]] const ClusterConfig& cluster() const { return cluster_; }
  [[nodiscard]] Duration cpu_time() const;

  /// Makes the changes but keeps them from the watch, so that `release` has only to send them.
  void prepare(const Schedule& schedule) const { order("/prepare", schedule); }
  void release() const { order("/release", {}); }
  /// Makes each change when it is due, however the controller fares, and returns after the last.
  void play(const Schedule& schedule) const { order("/play", schedule); }

 private:
  void order(std::string verb, const Schedule& schedule) const;

  testkit::Process process_;
  testkit::Runner runner_;
  ClusterConfig cluster_;
  std::shared_ptr<Transport> orders_;
};

}  // namespace keelson::bench
