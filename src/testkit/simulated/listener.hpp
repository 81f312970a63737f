#pragma once
#include <keelson/testkit/runner.hpp>

#include "testkit/simulated/api.hpp"

namespace keelson::testkit::simulated {

/// Serves an `Api` over TLS on loopback, from a thread of its own.
class Listener {
 public:
  explicit Listener(std::shared_ptr<SharedApi> api);

  [[nodiscard]] const ClusterConfig& config() const { return config_; }

 private:
  Runner runner_;
  ClusterConfig config_;
  std::optional<Background> serving_;
};

}  // namespace keelson::testkit::simulated
