#pragma once
#include "bench/cluster/driver.hpp"
#include "bench/common/pods.hpp"

namespace keelson::bench {

/// Running Pods in a real API server, and changes to them. It is for a throwaway control plane:
/// the Pods are not removed, and no kubelet may be there to run them.
class PodLoad {
 public:
  /// Creates them as a ReplicaSet's controller would, and reports their status as a kubelet would.
  PodLoad(Driver& driver, const ClusterConfig& cluster, const Population& population);

  /// Changes a label of this many Pods, as fast as the server goes.
  void change(std::size_t count);
  [[nodiscard]] std::string version() const;

  /// Has the server send the first `changes` after a version again. Returns their size.
  [[nodiscard]] std::uint64_t replay(const std::string& since, std::size_t changes,
                                     Encoding format) const;

  /// From the server's own metrics.
  struct Watches {
    std::uint64_t open = 0;
    std::uint64_t events_sent = 0;
  };
  [[nodiscard]] Watches watches() const;

 private:
  [[nodiscard]] Task<Result<void>> create(std::size_t index);

  Driver* driver_;
  std::shared_ptr<Transport> transport_;
  std::size_t count_;
  PodMaker maker_;
  std::uint64_t next_event_ = 1;
};

}  // namespace keelson::bench
